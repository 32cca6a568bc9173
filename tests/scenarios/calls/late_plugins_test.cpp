// Plugins that are loaded when their API appears.
#include "support/profile.hpp"

namespace shim::test {
namespace {

struct Late : Profile {
  static std::string late(const std::string& name = "L") {
    return name + "=" + fixture("liblatecomer.so");
  }
  static Strings beside_profiler() { return {"-p", late() + ",HostProfiler"}; }
  static Strings user(const std::string& mode = "plain", const char* library = "libsample.so") {
    return {fixture("late_user"), fixture(library), mode};
  }

  // Of the plugin, and those by which late_user marks its dlopen.
  static Strings story(const Outcome& outcome) {
    Strings lines = split(outcome.err, '\n');
    std::erase_if(lines, [](const std::string& line) {
      return !line.starts_with("shim: L: ") && line != "loading" && line != "loaded";
    });
    return lines;
  }
};

constexpr const char* kAllCallsOfLateUser =
    "shim: L: 500 calls, 0 without state, 5 states, 5 ended";

}  // namespace

TEST_CASE_FIXTURE(Late, "late: a plugin comes with its library, while threads run") {
  for (const char* library : {"libsample.so", "libcooperating.so"}) {
    for (const char* mode : {"plain", "fork"}) {
      CAPTURE(library);
      CAPTURE(mode);
      CHECK(story(succeed(beside_profiler(), user(mode, library))) ==
            Strings{"loading", "shim: L: created", "shim: L: started, and found L", "loaded",
                    kAllCallsOfLateUser});
      CHECK(calls("sample_add") == 500);
    }
  }
}

TEST_CASE_FIXTURE(Late, "late: a process without the API never maps the plugin") {
  const Outcome outcome = succeed(beside_profiler(), {"cat", "/proc/self/maps"});
  CHECK_HAS(outcome.out, "libhost_profiler.so");
  CHECK_LACKS(outcome.out, "liblatecomer.so");
  CHECK(story(outcome).empty());
  const std::string maps = succeed({}, {"cat", "/proc/self/maps"}).out;
  CHECK_LACKS(maps, "libhw_trace.so");
  CHECK_LACKS(maps, "libdevice_trace.so");
}

TEST_CASE_FIXTURE(Late, "late: a plugin keeps its place in the chain") {
  const std::string probe = "A=" + fixture("libprobe.so");
  const Strings answer{"--set", "A.act=answer"};
  CHECK_HAS(succeed(Strings{"-p", join({late(), probe, "HostProfiler"}, ",")} + answer, user()).err,
            kAllCallsOfLateUser);
  CHECK_HAS(succeed(Strings{"-p", join({probe, late(), "HostProfiler"}, ",")} + answer, user()).err,
            "shim: L: 0 calls");
}

TEST_CASE_FIXTURE(Late, "late: its settings, attributes and extensions work") {
  const Outcome outcome = succeed({"-p", join({late("M"), late(), "HostProfiler"}, ","), "--set",
                                   "M.digit=7", "--set", "L.digit=7"},
                                  user());
  CHECK_HAS(outcome.err, "shim: L: started, and found M");
  const std::vector<Event> added = events("sample_add");
  REQUIRE(added.size() == 500);
  CHECK(added.front().attributes["digit"] == Json(7));
}

TEST_CASE_FIXTURE(Late, "late: a plugin learns that recording has been stopped") {
  CHECK(story(succeed(beside_profiler(), user("stop"))) ==
        Strings{"loading", "shim: L: created", "shim: L: started, and found L", "shim: L: stopped",
                "loaded", "shim: L: records", kAllCallsOfLateUser});
}

TEST_CASE_FIXTURE(Late, "late: a required plugin, or one that may decide on a capture, is early") {
  const std::string config = write("config.json", format(R"({{"Plugins": [
          {{"name": "L", "lib": "{}", "enable": true, "required": true}},
          {{"name": "HostProfiler", "enable": true}}]}})",
                                                         fixture("liblatecomer.so")));
  for (const Strings& flags : {Strings{"-c", config}, Strings{"-p", late()}}) {
    const Strings lines = story(succeed(flags, user()));
    REQUIRE(lines.size() == 5);
    CHECK(lines.front() == "shim: L: created");
    CHECK(lines.back().starts_with("shim: L: 500 calls, 0 without state"));
  }
}

TEST_CASE_FIXTURE(Late, "late: a plugin that asks for what it cannot have is disabled") {
  for (const auto& [act, cause] :
       {std::pair{"hook-posix", "it hooks 'posix', which is not in its scheme's 'only_with_apis'"},
        {"hook-often", "with 'only_with_apis' it may hook a function 16 times"},
        {"large-state", "with 'only_with_apis' it may have 32 thread states, of 128 KiB together"},
        {"watch-threads", "it called watch, which needs a scheme without 'only_with_apis'"}}) {
    succeed(beside_profiler() + Strings{"--set", format("L.act={}", act)}, user());
    CHECK(warnings() == format("the plugin L is disabled: {}", cause));
    CHECK(calls("sample_add") == 500);
  }
}

TEST_CASE_FIXTURE(Late, "late: test-plugin creates the plugin, though its API is absent") {
  const Outcome outcome = ctl({"test-plugin", fixture("liblatecomer.so"), "--adapter",
                               fixture("libshim_sample.so"), "--set", "act=hook-posix"});
  CHECK(outcome.exit_code() != 0);
  CHECK_HAS(outcome.out, "it hooks 'posix'");
  CHECK_HAS(ctl({"test-plugin", fixture("liblatecomer.so")}).out,
            "Latecomer hooks the API 'sample', which has no adapter");
}

TEST_CASE_FIXTURE(Late, "late: a plugin whose API has no adapter is named, though never loaded") {
  CHECK_HAS(ctl(Strings{"run", "-o", "out"} + beside_profiler() + Strings{"--", "ls"}).err,
            "L hooks the API 'sample', which has no adapter");
}

}  // namespace shim::test
