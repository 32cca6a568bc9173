// shim_ctl attach, with the calls that come from no wrapper.
#include "scenarios/attach/attached.hpp"

namespace shim::test {
namespace {

// Its main thread never runs again, so nothing can be left to that one.
constexpr std::string_view kObedientPython = R"(
import ctypes, sys, threading, time
ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1), 0, 0, 0)
api = ctypes.pythonapi
api.PyInterpreterState_Get.restype = ctypes.c_void_p
get = api._PyInterpreterState_GetEvalFrameFunc
get.restype, get.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
def evaluator(): return get(api.PyInterpreterState_Get())
def step(): pass
def other(): pass
def call(count):
    for _ in range(count): step(), other()
def burn(ms):
    end = time.thread_time() + ms / 1000
    while time.thread_time() < end: sum(range(1000))
def obey():
    bare = evaluator()
    call(1000)
    print("ready", flush=True)
    for line in sys.stdin:
        word, number = line.split()
        globals()[word](int(number))
        print("bare" if evaluator() == bare else "traced", flush=True)
worker = threading.Thread(target=obey)
worker.start()
worker.join()
)";

// It calls its own function and a library's, also through a pointer that it has kept.
constexpr std::string_view kObedientC = R"(
#define _GNU_SOURCE
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <sys/prctl.h>
int own_step(int number) { return number + 1; }
int main(void) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
  void* bare = dlsym(RTLD_DEFAULT, "cbrt");
  void* hook = dlsym(RTLD_DEFAULT, "mcount");
  double (*kept)(double) = bare;
  char word[16];
  int count = 0;
  for (puts("ready"); fflush(stdout) == 0 && scanf("%15s %d", word, &count) == 2;) {
    for (int index = 0; index < count; index = own_step(index)) {
      if (cbrt(index) != kept(index)) return 1;
    }
    if (word[0] == 'k') kept = dlsym(RTLD_DEFAULT, "cbrt");
    const int is_bare = (void*)cbrt == bare && dlsym(RTLD_DEFAULT, "cbrt") == bare &&
                        dlsym(RTLD_DEFAULT, "mcount") == hook;
    puts(is_bare ? "bare" : "wrapped");
  }
}
)";

constexpr const char* kLetEnd = "\nexec 8>&-; wait $pid";

TEST_CASE_FIXTURE(Attached, "attach: Python's frames and calls, again and again") {
  if (!may_trace()) {
    return;
  }
  WITH_EACH_PYTHON;
  write("job.py", kObedientPython);
  CHECK(play(std::string(R"(start $PYTHON job.py
      attach -t hotspots -o sampled; order burn 200; echo $answer; detach
      attach -t python --functions step -o first; order call 5; echo $answer; detach
      attach -t totals -o plain; order call 7; echo $answer; detach
      attach -t python; order call 30; detach; order call 9; echo $answer)") +
             kLetEnd) == "bare\ntraced\nbare\nbare\n");
  CHECK(calls("step") == 30);
  CHECK(calls("other") == 30);
  CHECK(trust("lost_events") == 0);
  play("rm -r out; mv first out");
  CHECK(calls("step") == 5);
  CHECK(calls("other") == 0);
  play("rm -r out; mv plain out");
  CHECK(calls("step") == 0);
  play("rm -r out; mv sampled out");
  CHECK(!row(report()["samples"]["functions"], "burn").is_null());
}

TEST_CASE_FIXTURE(Attached, "attach: a library with no header, whose stubs are used again") {
  if (!may_trace()) {
    return;
  }
  write("job.c", kObedientC);
  CHECK(play(std::string(R"(gcc -fPIE -pie job.c -o job -lm; start ./job
      attach --library libm.so.6:cbrt -o first; order call 4; order keep 0; echo $answer; detach
      order call 3; echo $answer
      for round in 1 2 3; do visit -t totals -o plain; order call 3; done
      attach --library libm.so.6; order call 10; detach; order call 3; echo $answer)") +
             kLetEnd) == "wrapped\nbare\nbare\n");
  CHECK(calls("cbrt") == 20);
  play("rm -r out; mv first out");
  CHECK(calls("cbrt") == 4);
}

TEST_CASE_FIXTURE(Attached, "attach: the program's own functions") {
  if (!may_trace()) {
    return;
  }
  write("job.c", kObedientC);
  const auto attach_to = [this](const char* flag) {
    return play(format(R"(rm -rf out; gcc -fPIE -pie {} job.c -o job -lm; start ./job; order call 2
        for round in 1 2 3; do attach -t functions -o first; order call 3; detach; done
        attach -t functions; order call 10; echo $answer; detach; order call 3; echo $answer{})",
                       flag, kLetEnd));
  };
  for (const char* flag : {"-finstrument-functions", "-pg"}) {
    INFO(flag);
    CHECK(attach_to(flag) == "wrapped\nbare\n");
    CHECK(calls("own_step") == 10);
    CHECK(trust("lost_events") == 0);
  }
  attach_to("-fpatchable-function-entry=5");
  CHECK_HAS(to_json(report()["trust"]["unseen"]), "an entry that is to be patched");
}

TEST_CASE_FIXTURE(Attached, "attach: it says that it does not see CUDA") {
  if (!is_present(fixture("cuda/cuda_cases"))) {
    skip("the build found no CUDA toolkit");
  } else if (may_trace()) {
    play(R"(gcc -shared -x c /dev/null -Wl,-soname,libcuda.so.1 -o libcuda.so.1
        start env LD_PRELOAD=$PWD/libcuda.so.1 $PROGRAM obey alone; attach; detach; finish)");
    CHECK_HAS(to_json(report()["trust"]["unseen"]), "the cuda adapter cannot be attached");
  }
}

TEST_CASE_FIXTURE(Attached, "attach: ROCTX ranges, also within one that was open before") {
  if (!may_trace()) {
    return;
  }
  write("roctx.c", R"(static __thread int depth;
int roctxRangePushA(const char* name) { return depth++; }
int roctxRangePop(void) { return --depth; })");
  write("job.c", R"(
#include <stdio.h>
#include <sys/prctl.h>
int roctxRangePushA(const char* name), roctxRangePop(void);
int main(void) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
  void* volatile bare = roctxRangePop;
  char line[16];
  roctxRangePushA("between");
  for (puts("ready"); fflush(stdout) == 0 && fgets(line, sizeof line, stdin);) {
    if (roctxRangePushA("step") != 1 || roctxRangePop() != 1 || roctxRangePop() != 0) return 1;
    roctxRangePushA("between");
    puts((void*)roctxRangePop == bare ? "bare" : "wrapped");
  }
})");
  CHECK(play(std::string(R"(gcc -shared -fPIC roctx.c -o libroctx64.so -Wl,-soname,libroctx64.so
      gcc -fPIE -pie job.c -o job -L. -lroctx64 -Wl,-rpath,$PWD; start ./job
      attach -o first; order; echo $answer; detach; order; echo $answer
      attach; order; order; order; detach; order; echo $answer)") +
             kLetEnd) == "wrapped\nbare\nbare\n");
  CHECK(events("step").size() == 3);
  CHECK(events("between").size() == 3);
  CHECK(warnings().empty());
}

TEST_CASE_FIXTURE(Attached, "attach: stubs stop recording too when shim_ctl is killed") {
  if (!may_trace()) {
    return;
  }
  write("job.c", kObedientC);
  CHECK(play(std::string(R"(gcc -fPIE -pie job.c -o job -lm; start ./job
      attach --library libm.so.6:cbrt; keeper=$(cat /proc/$ctl/task/*/children)
      kill -STOP $keeper; kill -KILL $ctl $keeper; sleep 0.2; order call 200000
      attach --library libm.so.6:cbrt -o later; order call 6; detach; order call 1; echo $answer)") +
             kLetEnd) == "bare\n");
  CHECK(calls("cbrt") < 50'000);
  play("rm -r out; mv later out");
  CHECK(calls("cbrt") == 6);
}

TEST_CASE_FIXTURE(Attached, "attach: a required plugin that fails ends the attach alone") {
  if (!may_trace()) {
    return;
  }
  write("c.json", format(R"({{"Plugins": [{{"name": "Guard", "lib": "{}", "enable": true,
      "required": true, "values": {{"act": "order"}}}}, {{"name": "HostProfiler", "enable": true}}]}})",
                         fixture("libprobe.so")));
  const std::string told = play(R"(start $PROGRAM obey
      refused $pid -c c.json --set Guard.act=refuse; order look; echo $answer >looked
      attach -c c.json; order call 2; detach; finish)");
  CHECK_HAS(told, "the required plugin Guard failed: it does not like its settings\nstatus 125\n");
  CHECK(read_text(*this / "looked") == "bare\n");
  CHECK(calls("sample_add") == 2);
}

TEST_CASE_FIXTURE(Attached, "attach: LeakChecker's check does not cut a blocked write short") {
  if (!may_trace()) {
    return;
  }
  write("job.py", R"(
import ctypes, os, sys, threading
ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1), 0, 0, 0)
out, into = os.pipe()
written = []
def fill():
    written.append(os.write(into, bytes(1 << 20)))
    os.close(into)
writer = threading.Thread(target=fill)
writer.start()
os.read(out, 1)
print("ready", flush=True)
sys.stdin.readline()
block = bytearray(5000)
print("allocated", flush=True)
sys.stdin.readline()
while os.read(out, 1 << 16): pass
writer.join()
print(written[0], flush=True)
)");
  CHECK(
      play(std::string(
               "start $PYTHON job.py; attach -p LeakChecker; order; detach; order; echo $answer") +
           kLetEnd) == "1048576\n");
  CHECK_HAS(read_text(*this / "told"), "could not stop its threads");
}

}  // namespace
}  // namespace shim::test
