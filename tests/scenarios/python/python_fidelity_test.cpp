// Python's shortcuts and reuse of memory change no figure, and the program notices nothing.
#include "support/pythons.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(Python, "Python's methods are counted also where a hot line meets a new class") {
  WITH_EACH_PYTHON
  succeed({"-t", "python", "--functions", "late_*"}, script(R"(
class Meta(type):
    def __init__(*given): pass
def use(kind):
    for index in range(200): kind()[index]
for turn in range(12):
    def late_item(self, index): return index
    def late_start(self): self.x = 1
    class Thing(metaclass=[type, Meta][turn % 2]): pass
    Thing.__getitem__, Thing.__init__ = late_item, late_start
    use(Thing)
)"));
  CHECK(calls("late_item") + calls("late_item:7") == 2400);
  CHECK(calls("late_start") + calls("late_start:8") == 2400);  // as 3.10 names them
}

TEST_CASE_FIXTURE(Python, "Python calls another tool only for the code that this has marked") {
  WITH_EACH_PYTHON
  const Strings program = script(R"(
import ctypes, os, sys
api, is_new, freed = ctypes.pythonapi, sys.version_info >= (3, 12), []
request = api.PyUnstable_Eval_RequestCodeExtraIndex if is_new else api._PyEval_RequestCodeExtraIndex
mark = api.PyUnstable_Code_SetExtra if is_new else api._PyCode_SetExtra
free = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(freed.append)
slot = ctypes.c_ssize_t(request(free))
plain, marked = eval("lambda: 1"), eval("lambda: 2")
plain(), marked(), mark(ctypes.py_object(marked.__code__), slot, ctypes.c_void_p(7)), marked()
del plain, marked
print(freed, flush=True)
os._exit(0)
)");
  CHECK(succeed({"-t", "python"}, program).out == "[7]\n");
}

TEST_CASE_FIXTURE(Python, "Python warns of no thread at a fork, whose waits are still seen") {
  WITH_EACH_PYTHON
  const Outcome outcome = succeed({"-t", "hotspots"}, script(R"(
import os, sys, threading, time, warnings
def count_warnings():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if os.fork() == 0: os._exit(0)
    os.wait()
    return len(caught)
def nap(): time.sleep(0.3)
print(count_warnings(), count_warnings())
nap()
threading.Thread(target=time.sleep, args=(99,), daemon=True).start()
print(count_warnings() == (sys.version_info >= (3, 12)))
)"));
  CHECK(outcome.out == "0 0\nTrue\n");
  CHECK(row(report()["waiting"]["blocked"], "nap")["time_ns"].number() > 1e8);
}

TEST_CASE_FIXTURE(Python, "Python's new code does not get the name of freed code at its address") {
  WITH_EACH_PYTHON
  succeed({"-t", "hotspots"}, script(R"(
import time
for turn in range(10):
    names = {"time": time}
    exec(f"""def made{turn}():
    end = time.thread_time() + 0.02
    while time.thread_time() < end: sum(range(5000))
made{turn}()
""", names)
    names.clear()
)"));
  const Json functions = report()["samples"]["functions"];
  for (int turn = 0; turn < 10; ++turn) {
    CHECK_MESSAGE(row(functions, format("made{}", turn)) != Json(), turn);
  }
}

TEST_CASE_FIXTURE(Python, "Python's wait for a worker that works is no reason to spare its code") {
  const Outcome outcome = succeed({"-t", "hotspots"}, script(R"(
import os, threading, time
def work(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end: sum(range(5000))
work(0.25)
reading, writing = os.pipe()
if os.fork() == 0: work(0.3), os._exit(0)
os.close(writing)
for _ in range(5): threading.Thread(target=time.sleep, args=(0.15,)).start()
os.read(reading, 1), os.wait()
)"));
  CHECK(row(report()["waiting"]["blocked"], "<module>")["time_ns"].number() > 2e8);
  CHECK_LACKS(outcome.err, "Threads wait more than they work");
}

}  // namespace shim::test
