// A report is the same, however its processes are dealt out to parts: on threads, over the ranks of
// an MPI job, or saved for the next report.
#include <algorithm>

#include "capture/reader/capture_copy.hpp"
#include "capture/seal/seal.hpp"
#include "formats/input.hpp"
#include "support/chrome_trace.hpp"
#include "support/mpi.hpp"
#include "support/runtimes.hpp"
#include "support/same_report.hpp"

namespace shim::test {
namespace {

class InParts : public Runtimes {
 public:
  void record(const Strings& flags, const std::string& script, const Strings& variables = {}) {
    std::filesystem::remove_all(*this / "out");
    succeed(flags, {"bash", "-c", script + "; true"}, variables);
  }

  std::string text_in(int parts, const std::string& input, const Strings& flags) const {
    const Outcome outcome = ctl(Strings{"report", input, "--json", "--all"} + flags,
                                {format("SHIM_CORES={}", parts), "SHIM_CACHE=off"});
    REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.err);
    return outcome.out;
  }

  // Returns the report, which the caller asks whether it has what was to be compared.
  Json compare(const std::string& input = "out", const Strings& flags = {},
               const std::vector<int>& counts = {2, 7}) const {
    const std::string whole = text_in(1, input, flags);
    for (const int parts : counts) {
      CAPTURE(parts);
      check_same(text_in(parts, input, flags), whole);
    }
    if (is_directory(*this / input)) {
      compare_saved(Strings{"report", input} + flags, whole);
    }
    return parse_json(whole, "the report", whole.size());
  }

  // What was saved for all sections serves for fewer.
  void compare_saved(const Strings& command, const std::string& whole) const {
    const Strings everything = command + Strings{"--json", "--all"};
    const Path run = RunFolder::locate(*this / command[1]).directory;
    // MPICH leaks, which a build with the sanitizer would report.
    for (const Mpi& mpi : installed_mpis({"mpich"})) {
      check_same(this->run(mpi.launcher(3) + Strings{built("bin/shim_ctl")} + everything,
                           {"SHIM_CACHE=off", "SHIM_CORES=2", "LSAN_OPTIONS=detect_leaks=0"})
                     .out,
                 whole);
    }
    check_same(ctl(everything, {"SHIM_CACHE=always", "SHIM_CORES=2"}).out, whole);
    const Strings kept = cached_files(run);
    CHECK_FALSE(kept.empty());
    check_same(ctl(everything, {"SHIM_CACHE=always"}).out, whole);
    for (const Strings& fewer :
         {Strings{}, {"--json", "--show", "device,functions"}, {"--json", "--show", "steps,io"}}) {
      check_same(ctl(command + fewer, {"SHIM_CACHE=always"}).out,
                 ctl(command + fewer, {"SHIM_CACHE=off"}).out);
    }
    CHECK(cached_files(run) == kept);
  }

  // Only a run's folder can be saved, or shared out.
  std::string as_run(const Path& trace) const {
    const Path folder = *this / "copied";
    make_directories(folder);
    RunReader imported = open_input(*this / trace);
    std::map<uint32_t, capture::CaptureCopy> copies;
    imported.for_each([&](const shim_event& event) {
      const shim_process& process = *event.track->process;
      copies.try_emplace(process.index, folder / format("{}.capture", process.index), process, 0, 0)
          .first->second.add(event);
      return true;
    });
    for (auto& [index, copy] : copies) {
      copy.finish();
    }
    write(folder / capture::kManifestName, to_raw_json(make_manifest(Json::Object())));
    capture::seal_captures(RunFolder::locate(folder));
    return folder;
  }

  // Times are in microseconds.
  void slice(int pid, const char* category, const std::string& name, int start, int duration,
             const std::string& arguments = "") {
    slices_.push_back(
        format("'ph':'X','cat':'{}','name':'{}','pid':{},'tid':{},'ts':{},'dur':{},'args':{{{}}}",
               category, name, pid, thread, start, duration, arguments));
  }

  void allocate(int pid, int start, int address) {
    slices_.push_back(format(
        "'ph':'i','s':'t','cat':'cpu_instant_event','name':'[memory]','pid':{},'tid':{},'ts':{},"
        "'args':{{'Device Type':0,'Device Id':-1,'Addr':{},'Bytes':64}}",
        pid, thread, start, address));
  }

  std::string trace() const { return write("trace.json", ChromeTrace::array_of(slices_)); }

  int thread = 1;

 private:
  Strings slices_;
};

size_t rows_in(const Json& table) { return table.items().size(); }

}  // namespace

TEST_CASE_FIXTURE(InParts, "parts: files, habits, call sites and two recorders in a pipeline") {
  const std::string script = format(
      "for round in 1 2 3; do dd if=/dev/zero of=zeros bs=$round count=8000 2>log; done\n"
      "{0} lookups\n"
      "seq 2000 | sort -r | dd bs=9 2>log | sed s/1/2/ > lines; cat lines | wc -c",
      fixture("habits"));
  record({"--set", "HostProfiler.call_sites=2"}, script);
  const Json whole = compare();
  CHECK(row(whole["advice"], "id", "tiny-writes").is_object());
  CHECK(rows_in(whole["call_sites"]) > 0);
  CHECK(whole["trust"].has("unseen_read_bytes"));
  compare("out", {"--min-duration", "2us"}, {});
  CHECK(rows_in(compare("out", {"--group-by", "file"}, {})["groups"]) > 2);
  record({"-p", "HostProfiler,Second=HostProfiler"}, script);
  CHECK(row(compare("out", {}, {3})["functions"], "recorder", "Second").is_object());
  record({"-t", "totals"}, script);
  CHECK(row(compare()["functions"], "name", "access")["calls"].integer() >= 50'000);
}

TEST_CASE_FIXTURE(InParts, "parts: two MPI jobs, one with a straggler") {
  for (const Mpi& mpi : installed_mpis({"openmpi"})) {
    const std::string launcher = join(mpi.launcher(4), " ");
    const std::string script =
        format("{0} {1} --slow-rank 2; {0} {2}", launcher,
               built("examples/mpi/stencil_openmpi").string(), mpi.program("ring"));
    record({}, script);
    const Json jobs = compare()["mpi"]["jobs"];
    REQUIRE(rows_in(jobs) == 2);
    CHECK(jobs.items()[0]["matched_messages"] == Json(240));
    CHECK(jobs.items()[0]["waits"]["total_ns"].integer() > 0);
    record({"-t", "totals"}, launcher + " " + mpi.program("ring"));
    CHECK(rows_in(compare()["mpi"]["jobs"]) == 1);
  }
}

TEST_CASE_FIXTURE(InParts, "parts: OpenMP and locks in several processes") {
  if (!has("teams")) {
    return;
  }
  record({"-t", "openmp", "--api", "openmp,pthread"},
         format("for act in tour loops critical tour cpus short loops critical; do {0} $act & "
                "done; {1} contend & {1} contend; wait",
                program("teams"), program("waits")),
         {"OMP_WAIT_POLICY=passive"});
  const Json whole = compare();
  CHECK(whole["openmp"]["processes"] == Json(8));
  CHECK(row(whole["locks"], "call", "pthread_rwlock_rdlock")["waits"] == Json(2));
}

TEST_CASE_FIXTURE(InParts, "parts: samples, and leaks of forked children") {
  record(
      {"-t", "hotspots"},
      format("{0} split 30 & {0} loops 30 & {0} split 20 & {0} spin 20; wait", fixture("burner")));
  const Json samples = compare()["samples"];
  CHECK(rows_in(samples["threads"]) > 2);
  CHECK(samples["wanted_rate_hz"].integer() > 0);
  record({"-t", "leaks"}, format("{0} forks; {0} descriptors; {0} forks", fixture("leaks/leaky")));
  CHECK(rows_in(compare()["leaks"]["findings"]) > 2);
}

TEST_CASE_FIXTURE(InParts, "parts: Gaudi devices in several processes, also from exported files") {
  record({"--set", "TraceAnalyzer.nodes.json=on", "--set", "TraceAnalyzer.nodes.csv=on"},
         format("{0} run:a run:b & {0} run:b & {0} upload:a run:a run:a; wait",
                fixture("gaudi_steps")),
         {"SHIM_CORES=3"});
  CHECK(list_directory(*this / "out", ".csv").size() >= 3);
  const Json whole = compare();
  CHECK(rows_in(whole["device"]["devices"]) == 3);
  CHECK(rows_in(whole["nodes"]) > 3);
  for (const auto& [kind, file] : {std::pair("json", "a.json"), {"gaudi-csv", "a.csv"}}) {
    REQUIRE(ctl({"export", "out", "--format", kind, "-o", file}).exit_code() == 0);
    CHECK(rows_in(compare(file, {}, {2, 3})["device"]["devices"]) == 3);
  }
}

TEST_CASE_FIXTURE(InParts, "parts: the nodes that one analyzer derives reach the next") {
  record({"-p", "HwTrace,HostProfiler,First=TraceAnalyzer,TraceAnalyzer", "--set",
          "First.nodes.json=on", "--set", "TraceAnalyzer.nodes.json=on"},
         format("{0} run:a; {0} run:b", fixture("gaudi_steps")));
  const Json whole = compare();
  CHECK(rows_in(whole["nodes"]) > 0);
  CHECK(whole["nodes@TraceAnalyzer"] == whole["nodes"]);
}

TEST_CASE_FIXTURE(InParts, "parts: OpenCL queues in several processes") {
  const std::string platforms = fixture("opencl/opencl_platforms");
  if (!is_present(platforms)) {
    skip("there is no OpenCL");
    return;
  }
  record({}, format("{0} 30 100000; {0} 1 0; {0} 1 1; {0} 20 100000", platforms),
         {"OCL_ICD_VENDORS=" + fixture("opencl/libfake_icd.so")});
  const Json whole = compare();
  CHECK(rows_in(whole["device"]["devices"]) > 2);
  CHECK(whole["trust"].has("failed_commands"));
}

TEST_CASE_FIXTURE(InParts, "parts: a Kineto trace whose processes take turns, with many ties") {
  int launches = 0;
  for (thread = 1; thread <= 2; ++thread) {
    for (int pid = 1; pid <= 5; ++pid) {
      for (int step = 0; step < 20; ++step) {
        const int start = step * 5000 + pid;
        const std::string id = format("'correlation':{}", ++launches);
        slice(pid, "user_annotation", format("ProfilerStep#{}", step + pid), start, 4000);
        slice(pid, pid % 2 == 0 ? "even" : "odd", "twin", start + 1, pid % 2 == 0 ? 3 : 2);
        slice(pid, "cpu_op", format("only_{}", pid * 3 % 5), start + 5, 4);
        slice(pid, "cuda_runtime", "cudaLaunchKernel", start + 10, 5, id);
        slice(0, "kernel", "gemm", start + 20, 100,
              format("'device':0,'stream':{},{}", pid * 2 + thread, id));
        slice(pid, "cuda_runtime", "cudaStreamSynchronize", start + 30, 100 + step * pid);
        slice(pid, "cpu_op", "think", start + 500, 3000 + 7 * step * pid);
        slice(pid, "cpu_op", "hang", 200'000 + step, -1);
      }
    }
  }
  const Json whole = compare(trace());
  CHECK(rows_in(whole["trust"]["unfinished"]) == 100);
  CHECK(row(whole["ranges"], "name", "ProfilerStep#N")["calls"] == Json(200));
  CHECK(row(whole["device"]["ranges"], "name", "ProfilerStep#N")["launches"] == Json(200));
  CHECK(row(compare(as_run(trace()), {}, {})["ranges"], "name", "ProfilerStep#N")["calls"] ==
        Json(200));
}

TEST_CASE_FIXTURE(InParts, "parts: operators, steps and memory") {
  for (int pid = 1; pid <= 3; ++pid) {
    for (int step = 0; step < 5; ++step) {
      const int start = step * 5000;
      slice(pid, "user_annotation", format("ProfilerStep#{}", step), start, 4000);
      slice(pid, "cpu_op", "aten::mm", start + 10, 1000 * pid, "'Input Dims':[[8,8],[8,8]]");
      allocate(pid, start + 20, step * 64);
    }
  }
  const Json whole = compare(as_run(trace()), {}, {});
  CHECK(row(whole["operators"], "name", "aten::mm")["calls"] == Json(15));
  CHECK(whole.has("steps"));
  CHECK(whole.has("memory"));
}

TEST_CASE_FIXTURE(InParts, "parts: the call paths that are kept are the first of the whole run") {
  // The second process alone fills its part, and only then takes a path of the first.
  slice(1, "op", "shared", 0, 9);
  for (int index = 0; index < 50'001; ++index) {
    slice(2, "op", format("op_{}", index), index * 2, 1);
  }
  slice(2, "op", "shared", 200'000, 9);
  const Strings command{"report", trace(), "--show", "paths"};
  const std::string whole = ctl(command, {"SHIM_CORES=1"}).out;
  CHECK_HAS(whole, "2 calls are in no call path");
  CHECK(ctl(command, {"SHIM_CORES=2"}).out == whole);
}

}  // namespace shim::test
