// LeakChecker on the handles that overlays describe.
#include "support/leaks.hpp"
#include "support/mpi.hpp"

namespace shim::test {
namespace {

const Strings kNoHeap{"--set", "LeakChecker.heap=false"};

}  // namespace

TEST_CASE_FIXTURE(Leaks, "leaks: descriptors left open, and closed twice") {
  const std::string text = check(leaky({"descriptors"})).err;
  CHECK(findings() ==
        sorted({"closed twice: released_twice 1/0", "left open: not_released 1/0",
                "a stream left open: not_released 1/0", "a socket left open: not_released 1/0"}));
  CHECK_HAS(text, "leaks: 3 handles not released; 1 released twice\n");
  CHECK_HAS(text, "descriptor: 1 not released, from fopen: /dev/full\n");
  check(leaky({"descriptors"}), {"--set", "LeakChecker.handles=false"});
  CHECK(findings().empty());
  check(leaky({"exhausted"}));
  CHECK(findings(GlobList({"heap"})) == Strings{"lost with no descriptor left: lost 1/557"});
  CHECK(kind("descriptor")["not_released"].integer() > 10);
}

TEST_CASE_FIXTURE(Leaks, "leaks: OpenCL objects, also beside DeviceTrace's own") {
  const std::string program = fixture("opencl/opencl_leaks");
  const Strings pocl{"POCL_CACHE_DIR=" + built("tests/pocl_cache").string()};
  const GlobList objects({"cl_*", "shared memory"});
  check({program}, {}, pocl);
  CHECK(findings(objects).empty());
  CHECK(kind("cl_event")["acquired"] == Json(100));
  const Json heap_alone = kind("heap");
  succeed({"-p", "LeakChecker,DeviceTrace,HostProfiler"}, {program}, pocl);
  CHECK(findings(objects).empty());
  CHECK(kind("heap")["lost_bytes"] == heap_alone["lost_bytes"]);
  CHECK(kind("heap")["released_twice"] == Json(0));
  // The program's own come before what PoCL loses with them.
  CHECK_HAS(check({program, "leak"}, {}, pocl).err, "1. cl_mem: 1 (4.00 KiB) not released");
  CHECK(findings(objects) ==
        Strings{"events left: not_released 5/0", "retained once more: not_released 1/4096"});
}

TEST_CASE_FIXTURE(Leaks, "leaks: the spare slots of an array of kernels are not kernels") {
  check({fixture("opencl/opencl_leaks"), "kernels"}, {},
        {"OCL_ICD_VENDORS=" + fixture("opencl/libfake_icd.so")});
  CHECK(kind("cl_kernel")["acquired"] == Json(1));
  CHECK(findings(GlobList({"cl_kernel"})).empty());
}

TEST_CASE_FIXTURE(Leaks, "leaks: MPI requests, communicators and types") {
  for (const Mpi& mpi : installed_mpis()) {
    CAPTURE(mpi.name);
    const Outcome outcome =
        check(mpi.launcher(2) + Strings{mpi.program("leaks")}, kNoHeap + Strings{"--api", "mpi"});
    CHECK(findings() == Strings{"a communicator left: not_released 1/0",
                                "a request left: not_released 1/0",
                                "a type left by both: not_released 2/0"});
    CHECK_HAS(outcome.err, "MPI_Comm: 1 not released, from MPI_Comm_split, on rank 1\n");
    CHECK(kind("MPI_Request")["acquired"] == Json(15));
  }
}

TEST_CASE_FIXTURE(Leaks, "leaks: Synapse objects") {
  check({fixture("leaks/leaky_synapse")});
  CHECK(findings() == Strings{"a stream left: not_released 1/0",
                              "destroyed twice: released_twice 1/0",
                              "device memory left: not_released 1/8192"});
}

TEST_CASE_FIXTURE(Leaks, "leaks: a user's own adapter describes its handles") {
  const Strings wrap{"wrap",      "zlib.h", "--name",   "zlib",      "--library",
                     "libz.so.1", "-o",     "adapters", "--overlay", "zlib.json"};
  write("zlib.json", R"({"rules": [
    {"functions": ["gzopen", "gzdopen"], "acquires": {"gzFile": "result"}},
    {"functions": ["gzclose*"], "releases": {"gzFile": {"handle": "file", "done": "1"}}}]})");
  const Outcome wrapped = ctl(wrap);
  REQUIRE_MESSAGE(wrapped.exit_code() == 0, wrapped.err);
  write("two.c",
        "#include <zlib.h>\nint main(void) {\n  gzclose(gzopen(\"a.gz\", \"w\"));\n"
        "  return !gzopen(\"b.gz\", \"w\");\n}\n");
  REQUIRE(shell("cc -g two.c -lz -o two").exit_code() == 0);
  CHECK_HAS(check({"./two"}, {"--adapter", "adapters/libshim_zlib.so"}).err,
            "gzFile: 1 not released, from gzopen\n     main  two.c:4\n");
  CHECK(kind("gzFile")["acquired"] == Json(2));

  for (const auto& [overlay, complaint] : std::map<std::string, std::string>{
           {R"({"rules": [{"acquires": {"a": "*$"}}]})", "no 'with_param_type'"},
           {R"({"rules": [{"acquires": {"a": {"handle": "1", "done": "1"}}}]})", "only a release"},
           {R"({"rules": [{"releases": {"a": {"when": "1"}}}]})", "handle"},
           {R"({"partly_seen": ["gzfile"]})", "no function acquires or releases 'gzfile'"}}) {
    write("zlib.json", overlay);
    CHECK_HAS(ctl(wrap).err, complaint);
  }
}

}  // namespace shim::test
