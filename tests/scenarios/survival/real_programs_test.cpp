// Debian's programs behave as they do without Shim, and the counts are right.
#include "support/unchanged.hpp"

namespace shim::test {
namespace {

struct RealProgram : Unchanged {
  void check_against_ltrace(const Strings& program, const Strings& functions) {
    run(Strings{"ltrace", "-o", "ltrace.txt", "-e", join(functions, "+")} + program);
    const std::string log = read_text(*this / "ltrace.txt");
    for (const std::string& name : functions) {
      CAPTURE(name);
      CHECK(calls(name) > 0);
      CHECK(calls(name) == static_cast<int64_t>(lines_with(log, "->" + name + "(").size()));
    }
  }
};

}  // namespace

TEST_CASE_FIXTURE(RealProgram, "tar") {
  const Strings program{"tar", "cf", "-", "-C", source("sdk"), "include", "missing"};
  check_unchanged(program);
  check_against_ltrace(program, {"read", "write", "close", "readdir"});
}

TEST_CASE_FIXTURE(RealProgram, "sqlite3") {
  const Strings program{
      "sqlite3", "test.db",
      "drop table if exists t; create table t(x); insert into t select value from "
      "generate_series(1, 20000); select sum(x) from t; select nothing;"};
  check_unchanged(program);
  CHECK(function("pwrite64")["bytes"].integer() >=
        static_cast<int64_t>(std::filesystem::file_size(*this / "test.db")));
  CHECK(calls("fdatasync") > 0);
}

TEST_CASE_FIXTURE(RealProgram, "a shell pipeline, whose shell uses vfork") {
  check_unchanged(
      {"dash", "-c", "seq 1000 | sort -r | uniq | head -n 2000 | wc -l; /bin/echo a; exit 4"});
  CHECK(trust("processes") >= 6);
  CHECK(trust("unfinished_calls") == 0);
}

TEST_CASE_FIXTURE(RealProgram, "Python with threads, multiprocessing and subprocess") {
  check_unchanged({kPython, "-c", R"(
import multiprocessing, os, subprocess, threading
def work(count):
    descriptor = os.open("/dev/null", os.O_WRONLY)
    for _ in range(count):
        os.pwrite(descriptor, b"abc", 0)
workers = [threading.Thread(target=work, args=(100,)) for _ in range(3)]
workers += [multiprocessing.Process(target=work, args=(count,)) for count in (10, 20)]
for worker in workers:
    worker.start()
    worker.join()
print(subprocess.run(["echo", "child"], capture_output=True).stdout)
work(1))"});
  std::vector<int> counts = calls_by_process("pwrite64");
  std::erase(counts, 0);
  CHECK(counts == std::vector{301, 10, 20});
  CHECK(function("pwrite64")["bytes"] == Json(993));
}

TEST_CASE_FIXTURE(RealProgram, "a parallel make with gcc") {
  write("main.c", "int a(void), b(void), c(void);\nint main(void) { return a() + b() + c(); }\n");
  write("Makefile", R"(
program: main.o a.o b.o c.o; gcc -o $@ $^
%.o: %.c; gcc -O2 -pipe -c $<
a.c b.c c.c: ; echo 'int $(basename $@)(void) { return 2; }' > $@
)");
  const Outcome outcome =
      check_unchanged({"sh", "-c", "make -Bsj4 && cksum program *.o && ./program"});
  CHECK(outcome.exit_code() == 6);
  CHECK(trust("processes") >= 15);
  CHECK(trust("unfinished_calls") == 0);
}

TEST_CASE_FIXTURE(RealProgram, "git") {
  const Strings identity{"GIT_AUTHOR_NAME=a",        "GIT_AUTHOR_EMAIL=a",
                         "GIT_COMMITTER_NAME=a",     "GIT_COMMITTER_EMAIL=a",
                         "GIT_AUTHOR_DATE=@0 +0000", "GIT_COMMITTER_DATE=@0 +0000"};
  const Outcome outcome = check_unchanged({"sh", "-ec", R"(
      rm -rf one two; git init -qb main one; cd one
      cp -r "$0" .; git add .; git commit -qm first
      git mv sdk kit; git commit -qm second; git gc -q
      git clone -q --no-local . ../two; cd ../two
      git fsck; git log --stat; git grep -c shim_; git checkout missing)",
                                           source("sdk")},
                                          identity);
  CHECK_HAS(outcome.out, "second");
  CHECK_HAS(outcome.err, "pathspec 'missing'");
  CHECK(calls("write") > 0);
}

TEST_CASE_FIXTURE(RealProgram, "Python's own tests of files, threads and subprocesses") {
  if (run({kPython, "-c", "import test.test_fileio"}).wait_status != 0) {
    skip("Python's tests are not installed");
    return;
  }
  write("verdicts.py", R"(import sys, test.support, unittest
test.support.verbose = 0
result = unittest.TestResult()
unittest.defaultTestLoader.loadTestsFromNames("test.test_" + name for name in sys.argv[1:]).run(result)
print(result.testsRun > 200, [str(test) for test, _ in result.skipped + result.failures + result.errors])
)");
  const Outcome outcome = check_unchanged(
      {kPython, "verdicts.py", "fileio", "file", "fcntl", "mmap", "os.FileTests",
       "os.FDInheritanceTests", "thread.TestForkInThread", "thread.ThreadRunningTests",
       "subprocess.ContextManagerTests", "subprocess.POSIXProcessTestCase.test_close_fds",
       "subprocess.POSIXProcessTestCase.test_swap_fds",
       "subprocess.POSIXProcessTestCase.test_preexec"});
  CHECK_HAS(outcome.out, "True");
  CHECK_LACKS(outcome.out, "_FailedTest");
}

TEST_CASE_FIXTURE(RealProgram, "clinfo") {
  const Strings program{"clinfo", "--list"};
  check_unchanged(program);
  check_against_ltrace(program, {"clGetDeviceIDs", "clGetDeviceInfo"});
  const std::string log = succeed({"-p", "CallLogger", "--api", "opencl"}, program).err;
  CHECK_HAS(log, "param_name=CL_DEVICE_NAME");
  CHECK_HAS(log, "device_type=CL_DEVICE_TYPE_ALL");
  CHECK_HAS(log, ") = CL_SUCCESS\n");
}

TEST_CASE_FIXTURE(RealProgram, "clpeak") {
  CHECK_HAS(succeed({}, {"clpeak", "--kernel-latency"}).out, "Kernel launch latency");
  CHECK(calls("clEnqueueNDRangeKernel") > 1000);
  CHECK(calls("clGetEventProfilingInfo") == 2 * (calls("clEnqueueNDRangeKernel") - 2));
}

TEST_CASE_FIXTURE(RealProgram, "OpenCL is counted once: linked, from pyopencl, and through dlsym") {
  succeed({}, {built("examples/heat"), "20"});
  CHECK(calls("clEnqueueNDRangeKernel") == 20);
  CHECK(events("clCreateKernel").at(0).attributes["kernel"] == Json("diffuse"));

  succeed({}, {kPython, "-c", R"(
import pyopencl
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
for _ in range(7):
    queue.finish())"});
  CHECK(calls("clFinish") == 7);

  succeed({}, {kPython, "-c", R"(
import ctypes
library = ctypes.CDLL("libOpenCL.so.1")
for _ in range(5):
    assert library.clFlush(None) == -36)"});
  CHECK(calls("clFlush") == 5);
  CHECK(events("clFlush").at(0).attributes["error"] == Json("CL_INVALID_COMMAND_QUEUE"));
}

TEST_CASE_FIXTURE(RealProgram, "an injected OpenCL failure sets the status parameter") {
  const Outcome outcome =
      profile({"-p", "FaultInjector", "--set", "FaultInjector.functions=clCreateBuffer", "--set",
               "FaultInjector.fail_nth=2", "--set", "FaultInjector.result=-4"},
              {built("examples/heat"), "1"});
  CHECK_HAS(outcome.err, "clCreateBuffer failed with -4");
}

TEST_CASE_FIXTURE(RealProgram, "the OpenCL adapter has every function of cl.h") {
  const Json summary = read_json(built("framework/adapters/opencl_adapter/opencl.wrapped.json"));
  const Strings declared =
      split(shell("grep -o '^cl[A-Z][A-Za-z0-9]*' /usr/include/CL/cl.h").out, '\n');
  CHECK(declared.size() > 100);
  for (const std::string& name : declared) {
    CHECK_MESSAGE(contains(summary["wrapped"].strings(), name), name);
  }
}

}  // namespace shim::test
