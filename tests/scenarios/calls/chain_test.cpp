// What plugins can do to a call, and in which order.
#include <csignal>

#include "support/profile.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(Profile, "hooks enter in the chain's order and exit in reverse") {
  // Three links take the unrolled code, and fourteen the loop.
  for (const size_t length : {3UL, 14UL}) {
    const Outcome outcome =
        succeed(chain_of_probes(Strings(length, "order")), {fixture("calls"), "print"});
    Strings expected;
    for (size_t index = 0; index < length; ++index) {
      const char name = static_cast<char>('A' + index);
      expected.insert(expected.begin() + static_cast<long>(index),
                      {format("shim: {}: enter", name), format("shim: {}: exit 5", name)});
    }
    CHECK(lines_with(outcome.err, ": e") == expected);
  }
}

TEST_CASE_FIXTURE(Profile, "swapping two plugins in the config swaps their nesting") {
  const std::string injector =
      R"({"name": "FaultInjector", "lib": "libfault_injector.so", "enable": true,
          "values": {"functions": {"value": ["sample_add"]}, "delay_us": {"value": 30000}}})";
  const std::string profiler = R"({"name": "HostProfiler", "enable": true})";
  const auto shortest_ns = [&](const std::string& first, const std::string& second) {
    succeed({"-c", write("config.json", format(R"({{"Plugins": [{}, {}]}})", first, second))},
            {fixture("calls"), "add", "5"});
    return function("sample_add")["min_ns"].integer();
  };
  CHECK(shortest_ns(injector, profiler) < 30'000'000);
  CHECK(shortest_ns(profiler, injector) >= 30'000'000);
}

TEST_CASE_FIXTURE(Profile, "a plugin changes arguments, result and errno, and keeps a slot") {
  CHECK(succeed(chain_of_probes({"change"}), {fixture("calls"), "print"}).out ==
        format("26 {}\n", EDOM));
}

TEST_CASE_FIXTURE(Profile, "an answer skips the plugins further in, and those entered still exit") {
  const Outcome outcome =
      succeed(chain_of_probes({"order", "answer", "order"}), {fixture("calls"), "print"});
  CHECK(outcome.out == "42 0\n");
  CHECK(lines_with(outcome.err, ": e") == Strings{"shim: A: enter", "shim: A: exit 42"});
  CHECK(calls("sample_add") == 0);
}

TEST_CASE_FIXTURE(Profile, "a plugin's own calls are not seen, and leave errno alone") {
  succeed(chain_of_probes({"own-calls"}), {fixture("calls"), "errno"});
  CHECK(trust("calls") == 2);
  CHECK(trust("lost_events") == 0);
}

TEST_CASE_FIXTURE(Profile, "thread state is each thread's own, and fresh after a fork") {
  const Strings flags = chain_of_probes({"life"});
  const Outcome threads = succeed(flags, {fixture("lives"), "threads", "4"});
  CHECK(lines_with(threads.err, "A: call 1").size() == 4);
  CHECK(lines_with(threads.err, "A: call 4").empty());
  CHECK(lines_with(threads.err, "A: finished").size() == 1);
  CHECK_HAS(succeed(flags, {fixture("lives"), "fork"}).err,
            "call 3\nshim: A: forked\nshim: A: call 1\n");
}

TEST_CASE_FIXTURE(Profile, "a plugin finds the extension of one that comes after it") {
  CHECK_HAS(succeed(chain_of_probes({"greet", "offer"}), {"true"}).err,
            "A: hello from a neighbour");
  CHECK_HAS(succeed(chain_of_probes({"offer", "offer"}), {"true"}).err,
            "B is disabled: the extension 'test.greeting/1' is offered twice");
}

TEST_CASE_FIXTURE(Profile, "a plugin records spans, instants and counters") {
  succeed(chain_of_probes({"record"}), {fixture("calls"), "add", "1"});
  const std::vector<Event> marks = events("=mark");
  REQUIRE(marks.size() == 3);
  CHECK(marks[0].type == "span");
  CHECK(marks[0].track == "=mark");
  CHECK(marks[0].duration_ns > 0);
  CHECK(marks[0].attributes["=mark"] == Json(INT64_MIN));
  CHECK(marks[1].type == "instant");
  CHECK(marks[2].value == 5);
}

TEST_CASE_FIXTURE(Profile, "process hooks run in order, and see the events of earlier ones") {
  succeed({}, {fixture("calls"), "add", "4"});
  const Json document =
      ctl(Strings{"report", "out", "--json"} + chain_of_probes({"derive", "derive"}, {})).json();
  CHECK(document["A"] == Json(4));
  CHECK(document["B"] == Json(6));
  CHECK(document["trust"]["calls"] == Json(4));
}

TEST_CASE_FIXTURE(Profile, "a plugin can have the run processed while it goes on") {
  const Outcome outcome =
      succeed(chain_of_probes({"process-now"}), {fixture("lives"), "watch-children", "2"});
  CHECK(lines_with(outcome.err, "recorded in").size() == 3);
  CHECK_HAS(outcome.err, "1 call recorded in 1 process");
}

TEST_CASE_FIXTURE(Profile, "a hook that throws disables its plugin with one message") {
  const Outcome outcome = succeed(chain_of_probes({"throw"}), {fixture("calls"), "add", "10"});
  CHECK(lines_with(outcome.err, "shim: the plugin") ==
        Strings{"shim: the plugin A is disabled: the third call"});
  CHECK(lines_with(outcome.err, "A: exit").size() == 2);
  CHECK(calls("sample_add") == 10);
  CHECK(warnings() == "the plugin A is disabled: the third call");
}

TEST_CASE_FIXTURE(Profile, "a plugin that cannot be created leaves the others running") {
  succeed(chain_of_probes({"refuse"}), {fixture("calls"), "add", "10"});
  CHECK(calls("sample_add") == 10);
  CHECK_HAS(warnings(), "A is disabled: it does not like its settings");
}

TEST_CASE_FIXTURE(Profile, "the report names the plugin in whose hook the program died") {
  const Outcome outcome =
      profile(chain_of_probes({"order", "crash"}), {fixture("calls"), "add", "10"});
  CHECK(outcome.signal() == SIGSEGV);
  CHECK_HAS(outcome.err, "was in a hook of the plugin B");
  CHECK(calls("sample_add") == 2);

  // More threads than the capture's header has room for.
  CHECK_HAS(profile(chain_of_probes({"crash"}), {fixture("lives"), "crowd", "120"}).err,
            "was in a hook of the plugin A");
  CHECK(calls("sample_add") == 242);
}

TEST_CASE_FIXTURE(Profile, "a process hook that crashes does not change the exit status") {
  const Outcome outcome = profile(chain_of_probes({"crash-later"}), {"sh", "-c", "exit 3"});
  CHECK(outcome.exit_code() == 3);
  CHECK_HAS(outcome.err, "the process stage was killed by SIGSEGV");
}

}  // namespace shim::test
