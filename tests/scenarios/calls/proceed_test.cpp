// Hooks that wrap the rest of the chain, and the arguments that each plugin sees.
#include <algorithm>

#include "support/profile.hpp"

namespace shim::test {
namespace {

// The instances are "A", "B" and so on.
Strings changers(const Strings& acts, const Strings& first = {},
                 const Strings& last = {"HostProfiler"}) {
  Strings chain;
  Strings flags;
  for (const std::string& act : acts) {
    const char name = static_cast<char>('A' + chain.size());
    chain.push_back(format("{}={}", name, fixture("libchanger.so")));
    flags = flags + Strings{"--set", format("{}.act={}", name, act)};
  }
  return Strings{"-p", join(first + chain + last, ",")} + flags;
}

Strings print_sum() { return {fixture("calls"), "print"}; }

}  // namespace

TEST_CASE_FIXTURE(Profile, "a wrap hook that never proceeds has answered the call") {
  CHECK(succeed(changers({"never"}, {}, {"CallLogger", "HostProfiler"}), print_sum()).out ==
        "42 0\n");
  CHECK(calls("sample_add") == 0);
  succeed(changers({"never"}, {"HostProfiler"}, {}), print_sum());
  CHECK(calls("sample_add") == 1);
}

TEST_CASE_FIXTURE(Profile, "each pass has the wrap hook's arguments, and inner plugins see each") {
  const Outcome outcome = succeed(changers({"tell", "thrice", "bump", "tell"}), print_sum());
  CHECK(outcome.out == format("{} 0\n", 3 * 102 + 3330));
  CHECK(lines_with(outcome.err, "left") ==
        Strings{"shim: D: left 102", "shim: D: left 102", "shim: D: left 102", "shim: A: left 2"});
  CHECK(calls("sample_add") == 3);
  CHECK(std::ranges::count(events("sample_add"), 0U, &Event::depth) == 3);

  succeed(changers({"thrice", "thrice"}), print_sum());
  CHECK(calls("sample_add") == 9);
}

TEST_CASE_FIXTURE(Profile, "each pass gets the variable arguments from their beginning") {
  CHECK(succeed(changers({"print-twice"}), print_sum()).out == "5 0\n5 0\n");
}

TEST_CASE_FIXTURE(Profile, "a plugin in C wraps functions of every signature") {
  const Strings chain{"-p", fixture("librepeater.so") + ",HostProfiler"};
  succeed(chain, {fixture("calls"), "kinds"});
  CHECK(calls("sample_paint") == 2);
  CHECK(calls("sample_scale") == 2);
  succeed(chain, {fixture("calls"), "errno"});  // the second pass must find the program's errno
  const Outcome jumped = succeed(chain, {fixture("calls"), "jump", "1"});
  CHECK(lines_with(jumped.err, "left in the first pass").size() == 2);
}

TEST_CASE_FIXTURE(Profile, "jumps, exceptions and cancellation pass through wrap hooks") {
  const Strings flags = changers({"pass", "pass"});
  for (const auto& [program, unfinished] : {std::pair{Strings{fixture("calls"), "jump", "3"}, 2},
                                            std::pair{Strings{fixture("calls"), "cancel", "3"}, 1},
                                            std::pair{Strings{fixture("thrower")}, 1}}) {
    CHECK_LACKS(succeed(flags, program).err, "disabled");
    CHECK(trust("unfinished_calls") == unfinished);
    CHECK(calls("sample_add") == 3);
    CHECK(std::ranges::count(events("sample_add"), 0U, &Event::depth) == 3);
  }
  const int returned = std::stoi(succeed(flags, {fixture("calls"), "jump-at-random", "300"}).out);
  CHECK(calls("sample_add") >= returned);
  CHECK(calls("sample_add") <= returned + 300);
  CHECK(std::ranges::max(events("sample_add"), {}, &Event::depth).depth == 0);
}

TEST_CASE_FIXTURE(Profile, "a wrap hook can catch what leaves the real function, and try again") {
  const Outcome caught = profile(changers({"catch", "pass"}), {fixture("thrower")});
  CHECK(caught.exit_code() == 1);  // as nothing was thrown at it
  CHECK_HAS(caught.err, "A: thrown");
  CHECK(calls("sample_call") == 2);
  CHECK(trust("unfinished_calls") == 1);

  succeed(changers({"land", "pass"}), {fixture("calls"), "nest", "1"});
  CHECK(calls("sample_call") == 2);
  CHECK(trust("unfinished_calls") == 1);
}

TEST_CASE_FIXTURE(Profile, "the call of a wrap hook that fails is made exactly once") {
  for (const char* act : {"throw-before", "throw-after", "stray"}) {
    const Outcome outcome = succeed(changers({act}), {fixture("calls"), "add", "4"});
    CHECK(lines_with(outcome.err, "shim: the plugin A is disabled").size() == 1);
    CHECK(calls("sample_add") == 4);
  }
}

TEST_CASE_FIXTURE(Profile, "a real function may fork within a wrap hook") {
  succeed(changers({"pass"}, {"HostProfiler"}, {}), {fixture("lives"), "fork-in-call"});
  CHECK(calls_by_process("sample_add") == std::vector{5, 2});
  CHECK(calls("sample_call") == 1);
  CHECK(trust("unfinished_calls") == 0);
}

TEST_CASE_FIXTURE(Profile, "only wrap hooks run in a child of vfork") {
  write("child.c", R"(#include <unistd.h>
    #include <sys/wait.h>
    int sample_add(int, int);
    int main(void) {
      int status = 0;
      if (vfork() == 0) _exit(sample_add(2, 3));
      wait(&status);
      return WEXITSTATUS(status) + sample_add(2, 3);
    })");
  REQUIRE(
      run({"cc", "child.c", fixture("libsample.so"), "-Wl,-rpath," + fixture("")}).exit_code() ==
      0);
  CHECK(profile(changers({"never"}, {"HostProfiler"}, {}), {"./a.out"}).exit_code() == 2 * 42);
  CHECK(calls("sample_add") == 1);
}

TEST_CASE_FIXTURE(Profile, "a plugin calls a library's real functions without linking to it") {
  const Outcome outcome = succeed(changers({"real"}, {"HostProfiler"}, {}), print_sum());
  CHECK(outcome.out == "42 0\n");
  CHECK_HAS(outcome.err, "A: not yet");
  CHECK(calls("sample_twice") == 0);
}

TEST_CASE_FIXTURE(Profile, "an exit hook sees the arguments that its enter hook passed on") {
  // In straight-line code, in the loop of a long chain, and for a call that a runtime reports.
  for (const size_t pairs : {2UL, 8UL}) {
    Strings acts;
    Strings expected;
    for (size_t pair = 0; pair < pairs; ++pair) {
      acts = acts + Strings{"tell", "bump"};
      expected.insert(expected.begin(), format("shim: {}: left {}",
                                               static_cast<char>('A' + 2 * pair), 2 + 100 * pair));
    }
    const Outcome outcome = succeed(changers(acts), print_sum());
    CHECK(outcome.out == format("{} 0\n", 5 + 100 * pairs));
    CHECK(lines_with(outcome.err, "left") == expected);
  }
  const Outcome reported = succeed(
      changers({"tell", "bump", "tell"}) +
          Strings{"--set", "A.api=runtime", "--set", "B.api=runtime", "--set", "C.api=runtime"},
      {fixture("sources"), "callbacks", "1"}, {"SHIM_LIBRARY=" + built("lib/libshim.so").string()});
  CHECK_HAS(reported.err, "C: left 104\nshim: A: left 4\n");
}

TEST_CASE_FIXTURE(Profile, "changed arguments are kept apart in calls that are not timed too") {
  const Outcome outcome =
      succeed(changers({"tell", "tell", "bump", "tell", "bump", "bump", "tell"}),
              {fixture("calls"), "sums", "200"});
  CHECK(outcome.out == std::string(200, 'x'));
  const Strings lines = lines_with(outcome.err, "left");
  for (const char* line : {"A: left 2", "B: left 2", "D: left 102", "G: left 302"}) {
    CHECK(std::ranges::count(lines, format("shim: {}", line)) == 200);
  }
  CHECK(calls("sample_add") == 200);

  const Outcome copied =
      succeed(changers({"tell-count", "shorten"}, {}, {}),
              {"dd", "if=/dev/zero", "of=copy", "bs=3", "count=200", "status=none"});
  CHECK(lines_with(copied.err, "asked for 3").size() == 200);
}

TEST_CASE_FIXTURE(Profile, "HostProfiler records the program's own path and count") {
  write("file.new", "content");
  const Outcome outcome = succeed(changers({"free-path"}, {"HostProfiler"}, {}), {"cat", "file"});
  CHECK(outcome.out == "content");
  CHECK(events("open").back().attributes["path"] == Json("file"));

  succeed(changers({"shorten"}, {"HostProfiler"}, {}),
          {"dd", "if=file.new", "of=copy", "status=none"});
  CHECK(function("write")["bytes"] == Json(7));
  CHECK(calls("write") == 4);
  CHECK(read_text(*this / "copy") == "content");
}

TEST_CASE_FIXTURE(Profile, "a call's memory is given back when the call ends") {
  // Together the calls take 900 MiB.
  const Outcome outcome =
      succeed(changers({"hoard", "thrice", "hoard"}), {fixture("calls"), "sums", "75"});
  CHECK_LACKS(outcome.err, "disabled");
  CHECK(report()["processes"].items().at(0)["peak_bytes"].integer() < 100 << 20);
}

TEST_CASE_FIXTURE(Profile,
                  "the order of Retry, HostProfiler and FaultInjector decides what is seen") {
  write("six", "123456");
  const std::string retry = built("examples/plugins/libretry.so");
  const auto copy = [this](const std::string& chain) {
    return profile({"-p", chain, "--set", "FaultInjector.functions=read", "--set",
                    "FaultInjector.fail_nth=1", "--set", "FaultInjector.errno=EIO"},
                   {"dd", "if=six", "count=1", "status=none"});
  };
  const auto reads = [this] {
    const Json row = function("read");
    return std::vector{row["calls"].integer(), row["bytes"].integer(), row["errors"].integer()};
  };
  CHECK(copy(retry + ",HostProfiler,FaultInjector").out == "123456");
  CHECK(reads() == std::vector<int64_t>{2, 6, 1});
  CHECK_FALSE(events("read").at(0).attributes.has("attempt"));
  CHECK(events("read").at(1).attributes["attempt"] == Json(2));

  CHECK(copy("HostProfiler," + retry + ",FaultInjector").out == "123456");
  CHECK(reads() == std::vector<int64_t>{1, 6, 0});
  CHECK(events("read").at(0).attributes["attempt"] == Json(2));

  CHECK(copy("HostProfiler,FaultInjector," + retry).exit_code() == 1);
  CHECK(reads() == std::vector<int64_t>{1, 0, 1});
}

}  // namespace shim::test
