// However a process begins or ends, its calls are kept, and kept apart.
#include <csignal>
#include <set>

#include "support/profile.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(Profile,
                  "after a kill, a crash or _exit, every call is there and one is unfinished") {
  for (const char* mode : {"trace", "totals"}) {
    for (const int signal_number : {SIGKILL, SIGSEGV, 0}) {
      CAPTURE(signal_number);
      const Outcome outcome = profile({"--set", format("HostProfiler.mode={}", mode)},
                                      {fixture("lives"), "die", std::to_string(signal_number)});
      CHECK(outcome.signal() == signal_number);
      CHECK(outcome.exit_code() == (signal_number == 0 ? 7 : -1));
      CHECK(calls("sample_add") == 100000);
      CHECK(trust("unfinished_calls") == 1);
      CHECK_HAS(outcome.err, "unfinished: sample_call");
      CHECK(warnings().empty());
    }
  }
}

TEST_CASE_FIXTURE(Profile, "a call that hangs is shown with its file, until the kill") {
  shell("mkfifo pipe");
  const Outcome outcome =
      profile({}, {"bash", "-c",
                   "(until grep -qs '(cat) S' /proc/$$/stat; do sleep 0.05; done; kill -9 $$) & "
                   "exec cat 0<>pipe"});
  CHECK(outcome.signal() == SIGKILL);
  CHECK_HAS(outcome.err, "unfinished: read on " + (*this / "pipe").string());
}

TEST_CASE_FIXTURE(Profile, "a forked child has a capture of its own, which names its parent") {
  succeed({}, {fixture("lives"), "fork"});
  CHECK(calls_by_process("sample_add") == std::vector{7, 2});
  CHECK(events().back().parent_pid == events().front().pid);

  succeed({"-t", "totals"}, {fixture("lives"), "fork"});
  CHECK(calls("sample_add") == 9);
}

TEST_CASE_FIXTURE(Profile, "a call that is open at a fork stays the parent's") {
  succeed({}, {fixture("lives"), "fork-in-call"});
  CHECK(calls_by_process("sample_add") == std::vector{5, 2});
  CHECK(calls_by_process("sample_call") == std::vector{1, 0});
  CHECK(trust("unfinished_calls") == 0);
}

TEST_CASE_FIXTURE(Profile, "children of vfork and _Fork do not touch the parent's capture") {
  succeed({}, {fixture("lives"), "vfork"});
  CHECK(calls_by_process("sample_add") == std::vector{7, 2});
  succeed({}, {fixture("lives"), "fork-raw"});
  CHECK(calls_by_process("sample_add") == std::vector{7});
  CHECK(trust("lost_events") == 1000);
}

TEST_CASE_FIXTURE(Profile,
                  "exec starts a new capture, also after chdir, and a failed one does not") {
  succeed({}, {fixture("lives"), "exec"});
  CHECK(calls_by_process("sample_add") == std::vector{4, 2});
  CHECK(events().back().pid == events().front().pid);
}

TEST_CASE_FIXTURE(Profile, "forking while threads record neither hangs nor loses a call") {
  const Outcome outcome = succeed({}, {fixture("lives"), "fork-while-busy", "1000"});
  CHECK(std::to_string(calls("sample_add")) == outcome.out);
}

TEST_CASE_FIXTURE(Profile, "ten thousand short threads share their buffers") {
  succeed({}, {fixture("lives"), "threads", "10000"});
  std::set<uint32_t> threads;
  for (const Event& event : events()) {
    threads.insert(event.thread_id);
  }
  CHECK(calls("sample_add") == 30000);
  CHECK(threads.size() > 9000);
  CHECK(std::filesystem::file_size(captures().at(0)) < 2'500'000);
}

TEST_CASE_FIXTURE(Profile, "a program that takes every descriptor keeps its files to itself") {
  succeed({"-t", "log", "--set", "CallLogger.functions=open,write"},
          {fixture("lives"), "take-descriptors", "300000"});
  CHECK(read_text(*this / "own.txt") == "mine");
  CHECK(calls("sample_add") == 300001);
}

TEST_CASE_FIXTURE(Profile, "when the capture cannot grow, every call is counted") {
  succeed({"--set", "GeneralSettings.capture.max_mib=1"}, {fixture("lives"), "add", "500000"});
  CHECK(calls("sample_add") == 500000);
  CHECK(trust("lost_events") == 0);
  CHECK_HAS(warnings(), "capture.max_mib");
  CHECK(std::filesystem::file_size(captures().at(0)) <= 1 << 20);

  succeed({}, {fixture("lives"), "limit-file-size", "100000"});
  CHECK(trust("calls") + trust("lost_events") == 200000);
  CHECK(trust("unfinished_calls") == 0);
  CHECK_HAS(warnings(), "File too large");

  succeed({"--set", "HostProfiler.apis=sample"}, {fixture("lives"), "fork-without-descriptors"});
  CHECK(trust("lost_events") > 0);
  CHECK(trust("calls") + trust("lost_events") == 10);
  CHECK_HAS(warnings(), "Too many open files");
}

TEST_CASE_FIXTURE(Profile, "the capture grows without a descriptor") {
  succeed({}, {fixture("lives"), "run-out-of-descriptors", "300000"});
  CHECK(calls("sample_add") == 300001);
  succeed({"--set", "GeneralSettings.timeline.max_events=0"},
          {fixture("lives"), "race-for-descriptors", "2000000"});
  CHECK(calls("sample_add") == 2000000);
  CHECK(read_text(*this / "own.txt").empty());
}

TEST_CASE_FIXTURE(Profile,
                  "wherever a handler jumps out of the hooks, no call that returned is lost") {
  for (const char* mode : {"trace", "totals"}) {
    const int64_t returned = std::stol(succeed({"--set", format("HostProfiler.mode={}", mode),
                                                "--set", "GeneralSettings.timeline.max_events=0"},
                                               {fixture("calls"), "jump-at-random", "1000"})
                                           .out);
    const Json row = function("sample_add");
    CHECK(row["calls"].integer() >= returned);
    CHECK(row["calls"].integer() <= returned + 1000);
    CHECK(row["total_ns"].number() == doctest::Approx(row["self_ns"].number()).epsilon(0.2));
  }
}

TEST_CASE_FIXTURE(Profile,
                  "calls left by longjmp end as unfinished, and later ones are not inside them") {
  for (const char* program : {"calls", "calls_bound_now"}) {
    succeed({}, {fixture(program), "jump", "2"});
    CHECK(function("sample_call")["unfinished"] == Json(2));
    CHECK(events("sample_add").at(0).depth == 0);
  }
}

TEST_CASE_FIXTURE(Profile, "exceptions and cancellation pass through calls") {
  succeed({"-t", "log"}, {fixture("thrower")});
  CHECK(function("sample_call")["unfinished"] == Json(1));
  CHECK(calls("sample_add") == 3);  // one before main, and one after
  CHECK(events("sample_add").at(1).depth == 0);

  CHECK_HAS(succeed({"-t", "log"}, {fixture("calls"), "cancel", "1"}).err, "did not return");
  CHECK(trust("unfinished_calls") == 1);
  CHECK_HAS(succeed(chain_of_probes({"results"}), {fixture("calls"), "cancel", "1"}).err,
            "A: no result\nshim: A: 5\n");
}

TEST_CASE_FIXTURE(Profile,
                  "a signal handler's call is recorded, or during a hook counted as lost") {
  for (const int flags : {0, SA_ONSTACK, SA_NODEFER}) {
    succeed(chain_of_probes({"signal"}), {fixture("calls"), "signals", std::to_string(flags)});
    CHECK(calls("sample_add") == 4);
    CHECK(trust("lost_events") == 5);
  }
}

TEST_CASE_FIXTURE(Profile, "a handler that jumps out of a hook does not end the recording") {
  succeed({"-p", "HostProfiler,A=" + fixture("libprobe.so"), "--set", "A.act=signal"},
          {fixture("calls"), "jump-out-of-hook", "3"});
  CHECK(function("sample_nothing")["unfinished"] == Json(1));
  CHECK(calls("sample_add") == 3);
  CHECK(events("sample_add").at(0).depth == 0);
}

}  // namespace shim::test
