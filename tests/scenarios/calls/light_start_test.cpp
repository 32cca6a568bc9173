// A process pays only for what it uses, and is recorded no less for that.
#include "capture/format/format.hpp"
#include "support/profile.hpp"

namespace shim::test {
namespace {

struct LightStart : Profile {
  static Strings first_calls(const char* scenario, int number = 0) {
    return {fixture("first_calls"), scenario, std::to_string(number)};
  }

  void check_rounds(int64_t rounds) const {
    for (const char* name : {"open", "read", "pread", "write", "fstat", "close", "stat"}) {
      CHECK_MESSAGE(calls(name) == rounds, name);
    }
    CHECK(function("read")["bytes"].integer() == 7 * rounds);
    CHECK(function("write")["bytes"].integer() == 5 * rounds);
    CHECK(function("stat")["errors"].integer() == rounds);
    CHECK(trust("lost_events") == 0);
  }
};

}  // namespace

TEST_CASE_FIXTURE(LightStart, "start: first calls allocate nothing, and are all recorded") {
  succeed({}, first_calls("handler"));
  check_rounds(1);
  succeed({}, first_calls("fork"));
  check_rounds(2);
  succeed({}, first_calls("vfork"));  // whose child is not recorded before its exec
  check_rounds(1);
  succeed({}, first_calls("threads", 6));
  check_rounds(6);
  CHECK(calls("meanwhile") == 1);
}

TEST_CASE_FIXTURE(LightStart, "start: only called functions are prepared, if all plugins agree") {
  const Strings chain{"-p", fixture("libdeferrer.so") + ",HostProfiler"};
  CHECK_HAS(succeed(chain, first_calls("handler")).err, "Deferrer: 7 prepared, 6 calls");
  check_rounds(1);
  for (const char* setting : {"Deferrer.agrees=false", "HostProfiler.call_sites=4"}) {
    CAPTURE(setting);
    CHECK_HAS(succeed(chain + Strings{"--set", setting}, first_calls("handler")).err,
              "Deferrer: all prepared, 6 calls");
    check_rounds(1);
  }
  CHECK_HAS(succeed(chain, first_calls("threads", 3)).err, "Deferrer: all prepared, 18 calls");
}

TEST_CASE_FIXTURE(LightStart, "start: a first call may be reported in halves") {
  succeed({"--adapter", fixture("libshim_split_libc.so"), "--api", "split_libc"},
          first_calls("ids"));
  CHECK(calls("getppid") == 1);
  CHECK(calls("getpgrp") == 1);
}

TEST_CASE_FIXTURE(LightStart, "start: a short process's capture has three pages") {
  succeed({}, first_calls("handler"));
  CHECK(std::filesystem::file_size(captures().at(0)) == 3 * capture::kBlockBytes);
}

TEST_CASE_FIXTURE(LightStart, "start: only a first process with no launcher loads the planner") {
  const Strings script{"bash", "-c", "grep -c _planning /proc/$$/maps /proc/self/maps -m 1 -h; :"};
  CHECK(succeed({}, script).out == "0\n0\n");
  CHECK(run(script, {"HABANA_PROFILE=1", "LD_PRELOAD=" + built("lib/libshim.so").string()}).out ==
        "1\n0\n");
}

TEST_CASE_FIXTURE(LightStart, "start: a library with only the classic hash table is redirected") {
  const Outcome outcome = succeed({}, {fixture("calls_classic"), "add", "5"});
  CHECK_LACKS(outcome.err, "defines no function");
  CHECK(calls("sample_add") == 5);
}

}  // namespace shim::test
