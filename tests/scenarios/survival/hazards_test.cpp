// Programs that do what tools inside them tend to get wrong.
#include <algorithm>
#include <csignal>

#include "support/mpi.hpp"
#include "support/unchanged.hpp"

namespace shim::test {
namespace {

// Between them, they have every shipped plugin that watches an ordinary program's calls.
std::vector<Strings> chains() {
  return {{}, {"-t", "totals"}, {"-t", "hotspots"}, {"-t", "leaks"}};
}

}  // namespace

TEST_CASE_FIXTURE(Unchanged, "hazard: a worker thread forks and execs") {
  CHECK(check_unchanged(hazard("exec-from-thread")).wait_status == 0);
  CHECK(calls_by_process("sample_add") == std::vector{1 + 2 + 16, 4, 8, 32});
  CHECK(events().back().pid == events().front().pid);
  compare({"-t", "hotspots"}, hazard("exec-from-thread"));
  compare({"-t", "leaks"}, hazard("exec-from-thread"));
}

TEST_CASE_FIXTURE(Unchanged, "hazard: a handler restores the default and raises again") {
  for (const int number : {SIGSEGV, SIGABRT, SIGTERM, SIGPROF}) {
    CAPTURE(number);
    CHECK(check_unchanged(hazard("raise-again", number)).signal() == number);
    CHECK(calls("sample_add") == 4);
    compare({"-p", "Sampler,LeakChecker"}, hazard("raise-again", number));
  }
}

TEST_CASE_FIXTURE(Unchanged, "hazard: a timer's handler makes calls at any moment") {
  for (const char* mode : {"trace", "totals"}) {
    const Outcome outcome =
        succeed(no_timeline() + Strings{"--set", format("HostProfiler.mode={}", mode)},
                hazard("signals", 200));
    CHECK(std::to_string(recorded_and_lost("sample_add")) == outcome.out);
  }
}

TEST_CASE_FIXTURE(Unchanged, "hazard: threads still call while the process exits") {
  for (const Strings& chain : chains()) {
    CAPTURE(chain);
    CHECK(compare(chain + no_timeline(), hazard("exit-while-busy", 5000)).wait_status == 0);
  }
}

TEST_CASE_FIXTURE(Unchanged, "hazard: a destructor uses and releases OpenCL objects") {
  CHECK(check_unchanged({fixture("opencl/opencl_teardown")}).out == "released\n");
  CHECK(calls("clFinish") == 2);
  CHECK(calls("clReleaseContext") == 1);
  compare({"-t", "leaks"}, {fixture("opencl/opencl_teardown")});
}

TEST_CASE_FIXTURE(Unchanged, "hazard: an allocator makes calls before and during start-up") {
  const Path jemalloc = "/usr/lib/x86_64-linux-gnu/libjemalloc.so.2";
  for (const Path& allocator : {Path(fixture("survival/libearly_allocator.so")), jemalloc}) {
    if (!is_present(allocator)) {
      skip("there is no " + allocator.string());
      continue;
    }
    for (const char* order : {"$0:$LD_PRELOAD", "$LD_PRELOAD:$0"}) {
      const Strings with_it{"dash", "-c", format(R"(LD_PRELOAD={} exec "$@")", order), allocator};
      CAPTURE(with_it);
      CHECK(check_unchanged(with_it + hazard("exec-from-thread")).wait_status == 0);
      CHECK(calls("sample_add") == 63);
      // The first call of each of these threads comes from inside malloc.
      compare(no_timeline() + Strings{"-p", "Sampler,LeakChecker,HostProfiler"},
              with_it + hazard("exit-while-busy", 20000));
    }
  }
}

TEST_CASE_FIXTURE(Unchanged, "hazard: threads are cancelled in read") {
  CHECK(check_unchanged(hazard("cancel-reads", 40)).wait_status == 0);
  CHECK(function("read")["unfinished"] == Json(40));
  CHECK(calls("close") == 120);
  compare({"-p", "Sampler,LeakChecker"}, hazard("cancel-reads", 40));
}

TEST_CASE_FIXTURE(Unchanged,
                  "hazard: errno survives failing hooks, first calls and a full capture") {
  CHECK(compare(chain_of_probes({"own-calls"}), hazard("errno", 3)).wait_status == 0);
  CHECK(calls("sample_errno") == 12);
  compare(no_timeline() + Strings{"--set", "GeneralSettings.capture.max_mib=1"},
          hazard("errno", 100000));
  CHECK(recorded_and_lost("sample_errno") == 400000);
}

TEST_CASE_FIXTURE(Unchanged, "hazard: a library finds its sibling through $ORIGIN") {
  const Strings program{
      kPython, "-Sc",
      "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).add_through_sibling(2, 3))",
      fixture("survival/libopener.so")};
  CHECK(check_unchanged(program).out == "5\n");
  CHECK(calls("sample_add") == 1);
  compare({"-p", "Sampler,LeakChecker"}, program);
}

TEST_CASE_FIXTURE(Unchanged, "hazard: another preloaded library asks for RTLD_NEXT") {
  for (const char* order : {"$0:$LD_PRELOAD", "$LD_PRELOAD:$0"}) {
    const Strings program{"dash", "-c", format("LD_PRELOAD={} exec dash -c 'echo a'", order),
                          fixture("survival/libnext_write.so")};
    CHECK(check_unchanged(program).out == "a\na\n");
    CHECK(calls("write") == 2);
  }
}

TEST_CASE_FIXTURE(Unchanged, "hazard: each caller reaches the symbol version that it linked") {
  for (const char* program : {"calls", "calls_bound_now", "calls_fixed"}) {
    CHECK(check_unchanged({fixture(program), "kinds"}).wait_status == 0);
    CHECK(calls("sample_versioned") == 1);  // the older one is left alone
  }
}

TEST_CASE_FIXTURE(Unchanged, "hazard: C++ streams have their file's bytes") {
  CHECK(check_unchanged({fixture("survival/streams")}).wait_status == 0);
  int64_t written = 0;
  int64_t read = 0;
  for (const Event& event : events()) {
    if (event.attributes["file"].string() == *this / "stream.txt") {
      (event.name == "read" ? read : written) += event.attributes["bytes"].integer();
    }
  }
  CHECK(written == 20001);
  CHECK(read == 20001);
}

TEST_CASE_FIXTURE(Unchanged, "hazard: no plugin brings a C++ library into the program") {
  // Otherwise these would wait for their APIs.
  const std::string config = write("config.json", R"({"Plugins": [
      {"name": "HwTrace", "enable": true, "required": true},
      {"name": "RecipeDumper", "enable": true, "required": true},
      {"name": "DeviceTrace", "enable": true, "required": true}]})");
  const char* chain =
      "HwTrace,RecipeDumper,DeviceTrace,Sampler,LeakChecker,FaultInjector,CallLogger,HostProfiler";
  const std::string maps =
      succeed({"-c", config, "-p", chain, "--api", "default,pthread"}, {"cat", "/proc/self/maps"})
          .out;
  CHECK_HAS(maps, "librecipe_dumper.so");
  CHECK_LACKS(maps, "libstdc++");
}

TEST_CASE_FIXTURE(Unchanged, "hazard: Shim's own files and processes are not recorded") {
  succeed(chain_of_probes({"process-now"}, {"CallLogger", "HostProfiler"}) +
              Strings{"--set", "CallLogger.file=log.txt"},
          {fixture("calls"), "kinds"});
  CHECK_HAS(read_text(run_directory() / "log.txt"), "sample_nothing");
  CHECK(report()["trust"]["apis"].strings() == Strings{"posix", "sample"});
  CHECK(trust("processes") == 1);
  for (const Event& event : events()) {
    CHECK_MESSAGE(event.name.starts_with("sample_"), event.name);
  }
}

TEST_CASE_FIXTURE(Unchanged, "hazard: the capture fills many chunks before MPI_Init") {
  write("late.py", R"(import os
for _ in range(100000):
    os.access("/", os.F_OK)
from mpi4py import MPI
MPI.COMM_WORLD.Barrier()
)");
  for (const Mpi& mpi : installed_mpis({"openmpi"})) {
    const Strings launcher = Strings{built("bin/shim_ctl"), "run", "-o", "out"} + no_timeline();
    REQUIRE(run(mpi.launcher(2) + launcher + Strings{"--", kPython, "late.py"}).wait_status == 0);
    const Json second = ctl({"report", "out", "--rank", "1", "--name", "access", "--json"}).json();
    CHECK(second["trust"]["calls"].integer() / 1000 == 100);
    CHECK(trust("lost_events") == 0);
  }
}

TEST_CASE_FIXTURE(Unchanged, "hazard: numbers keep their dot in a French locale") {
  if (run({"localedef", "-i", "fr_FR", "-f", "ISO-8859-1", *this / "fr_FR"}).wait_status != 0) {
    skip("there are no locale sources");
    return;
  }
  const Strings french{"LOCPATH=" + (*this / "").string(), "LC_ALL=fr_FR"};
  const Outcome outcome = succeed({"-t", "log"}, hazard("locale"), french);
  CHECK(outcome.out == "2,5\n");
  CHECK_HAS(outcome.err, "sample_scale(factor=0.5, value=5, negate=false) = 2.5");
  CHECK_HAS(read_text(run_directory() / "timeline.json"), ":1.5}");
  CHECK(read_json(run_directory() / "timeline.json").has("traceEvents"));
  CHECK(ctl({"report", "out"}, french).out == ctl({"report", "out"}).out);
}

TEST_CASE_FIXTURE(Unchanged, "hazard: Shim's own pauses are slices, if they are asked for") {
  const Strings pauses{"--set", "GeneralSettings.timeline.pauses=true"};
  compare(pauses, hazard("add", 20000));
  const std::vector<Event> calls = events("sample_add");
  const std::vector<Event> growths = events("Shim extends the capture");
  CHECK(calls.size() == 20000);
  CHECK(growths.size() >= 5);
  for (const Event& pause : growths) {
    CHECK(pause.duration_ns > 0);
    CHECK(pause.thread_id == calls.front().thread_id);
    CHECK(std::ranges::none_of(calls, [&](const Event& call) {
      return call.start_ns > pause.start_ns && call.start_ns < pause.start_ns + pause.duration_ns;
    }));
  }
  CHECK_HAS(read_text(run_directory() / "timeline.json"), "Shim extends the capture");

  succeed(pauses, {fixture("loader"), fixture("libsample.so")});
  CHECK_FALSE(events("Shim binds a library").empty());
  succeed(chain_of_probes({"process-now"}) + pauses, {fixture("calls"), "kinds"});
  CHECK(events("Shim processes the run").size() == 1);
  succeed(pauses, {"true"});
  CHECK(captures().empty());
}

}  // namespace shim::test
