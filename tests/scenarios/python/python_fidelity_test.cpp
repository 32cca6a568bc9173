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

}  // namespace shim::test
