// -t python
#include "support/pythons.hpp"

namespace shim::test {
namespace {

const Strings kTracePython{"-t", "python"};

// Often enough for the interpreter to specialise each. It prints cProfile's counts by line.
constexpr std::string_view kCounted = R"(
import asyncio, cProfile, json, sys
class Thing:
    def __init__(self): self.x = 1
    def __getitem__(self, index): return index
    def __getattr__(self, name): return name
    @property
    def size(self): return 1
    @size.setter
    def size(self, value): pass
    def method(self, extra=0): return extra
def numbers():
    yield 1
    yield 2
def delegating(): yield from numbers()
def failing(): raise KeyError
def recursive(levels): return levels and recursive(levels - 1)
async def leaf(): await asyncio.sleep(0)
async def task():
    for _ in range(100): await leaf()
def work():
    for index in range(300):
        thing = Thing()
        thing[index], thing.size, thing.missing, thing.method(), thing.method(extra=1)
        thing.size = 2
        for _ in delegating(): pass
        try: failing()
        except KeyError: pass
        sum(n for n in (1, 2))
        recursive(3)
    asyncio.run(task())
if "bare" in sys.orig_argv: work()
else:
    profile = cProfile.Profile()
    profile.runcall(work)
    print(json.dumps({s.code.co_firstlineno: s.callcount for s in profile.getstats()
                      if getattr(s.code, "co_filename", "") == __file__}))
)";

constexpr std::string_view kWorkers = R"(
import ctypes, multiprocessing, os, sys, threading
def unit(): return os.ftruncate(os.open("x", os.O_RDWR | os.O_CREAT), 0) or 0
if __name__ == "__main__":
    for method in "fork", "spawn", "forkserver":
        worker = multiprocessing.get_context(method).Process(target=unit)
        worker.start(); worker.join()
    thread = threading.Thread(target=unit); thread.start(); thread.join()
    ctypes.CDLL(sys.argv[1]).native_thread(ctypes.CFUNCTYPE(ctypes.c_int)(unit))
)";

constexpr std::string_view kLeading = R"(
import fractions, queue, selectors, threading, time, unittest
def idle(jobs): jobs.get()
def poller(): selectors.DefaultSelector().select(0.02)
def adding():
    end = time.monotonic() + 0.05
    while time.monotonic() < end: sum(fractions.Fraction(1, n) for n in [3] * 3)
def slow(): time.sleep(0.3)
jobs = queue.Queue()
threading.Thread(target=idle, args=(jobs,)).start()
worker = threading.Thread(target=slow); worker.start(); worker.join()
poller(); adding()
jobs.put(1)
)";

}  // namespace

TEST_CASE_FIXTURE(Python, "Python's calls are counted as by cProfile, which may run beside") {
  WITH_EACH_PYTHON
  const auto counts_by_line = [this] {
    std::map<std::string, int64_t> counts;
    const Json functions = report()["functions"];
    for (const Json& each : functions.items()) {
      if (each["file"].string() == (*this / "job.py").string()) {
        counts[std::to_string(each["line"].integer())] = each["calls"].integer();
        CHECK(each["unfinished"].integer() == 0);
      }
    }
    return counts;
  };
  const Json theirs = run(script(kCounted)).json();
  REQUIRE(theirs.members().size() == 14);
  for (const char* mode : {"bare", "beside"}) {
    const Outcome outcome = succeed(kTracePython, script(kCounted) + Strings{mode});
    std::map<std::string, int64_t> ours = counts_by_line();
    for (const Json::Member& line : theirs.members()) {
      CHECK_MESSAGE(ours[line.key] == line.value.integer(), mode, " line ", line.key);
      CHECK((outcome.out.empty() || outcome.json()[line.key] == line.value));
    }
  }
}

TEST_CASE_FIXTURE(Python,
                  "Python's calls are seen in every thread and worker, around library calls") {
  WITH_EACH_PYTHON
  succeed(kTracePython + Strings{"--set", "HostProfiler.functions=unit,ftruncate"},
          script(kWorkers));
  CHECK(function("unit")["child_calls"].integer() == 5);
  std::vector<int> by_process = calls_by_process("unit");
  std::erase(by_process, 0);
  CHECK(by_process == std::vector{2, 1, 1, 1});
}

TEST_CASE_FIXTURE(Python, "Python's tracers and checked allocators work as without Shim") {
  WITH_EACH_PYTHON
  const Strings program = script(R"(
import io, pdb, sys
def probed(x):
    return x + 1
print(sys.gettrace(), sys.getprofile(), sys.meta_path, sys.path, sorted(sys.modules))
debugger = pdb.Pdb(stdin=io.StringIO("p x\nnext\nwhere\ncontinue\n"), stdout=sys.stdout, nosigint=True)
debugger.runcall(probed, 41)
)",
                                 {"-X", "dev"});
  const auto without_addresses = [this](const Outcome& outcome) {
    return shell("sed 's/0x[0-9a-f]*//g' " + write("printed", outcome.out)).out;
  };
  const std::string bare = without_addresses(run(program));
  CHECK_HAS(bare, "->42");
  CHECK(without_addresses(succeed({}, program)) == bare);
  CHECK(without_addresses(succeed(kTracePython, program)) == bare);
  CHECK(events("probed").size() == 1);
}

TEST_CASE_FIXTURE(Python, "coverage finds the same lines while Python's calls are recorded") {
  write("job.py", "def half(x):\n    if x:\n        return 1\n    return 2\nhalf(1)\n");
  succeed(kTracePython + Strings{"--set", "HostProfiler.functions=half"},
          {python, "-m", "coverage", "run", "job.py"});
  CHECK(calls("half") == 1);
  CHECK_HAS(run({python, "-m", "coverage", "report", "-m"}).out, "80%   4");
}

TEST_CASE_FIXTURE(Python,
                  "Python recurses as deeply as without Shim, and what is missed is named") {
  WITH_EACH_PYTHON
  const bool needs_c_stack = evaluate("sys.version_info.minor") == "10";
  succeed(kTracePython, script(format(R"(
import sys
sys.setrecursionlimit(10**6)
def deep(levels): return levels and deep(levels - 1)
def later(): pass
deep({})
later()
)",
                                      needs_c_stack ? 3000 : 200000)));
  CHECK(calls("later") == 1);
  CHECK(calls("deep") > 1000);
  CHECK_WHETHER_HAS(to_json(report()["trust"]["unseen"]), "deep recursion", !needs_c_stack);
}

TEST_CASE_FIXTURE(Python, "Python's functions are chosen by name and by file") {
  write("pack/part.py", "class Net:\n    def forward(self): pass\ndef other(): pass\n");
  const Strings program = script(
      "from pack import part\ndef forward(): pass\nforward(), part.Net().forward(), part.other()");
  const auto chosen = [&](const Strings& flags) {
    CHECK_LACKS(succeed(kTracePython + flags, program).err, "instrumented");
    Strings names;
    const Json functions = report()["functions"];
    for (const Json& each : functions.items()) {
      if (each["api"].string() == "python") {
        names.push_back(each["name"].string());
      }
    }
    std::ranges::sort(names);
    return names;
  };
  CHECK(chosen({"--functions", "forward"}) == Strings{"Net.forward", "forward"});
  CHECK(chosen({"--functions", "!forward", "--set", "GeneralSettings.functions.files=pack/*"}) ==
        Strings{"<module>", "Net", "other"});
  CHECK_HAS(succeed(kTracePython + Strings{"--functions", "froward"}, program).err,
            "'froward' matches no function");
}

TEST_CASE_FIXTURE(Python,
                  "the report leads with the program's functions, not with imports or waits") {
  succeed(kTracePython, script(kLeading));
  const Json functions = report()["functions"];
  CHECK(functions.items().at(0)["name"].string() == "slow");
  CHECK(functions.items().at(0)["source"].string() == "job.py");
  CHECK(functions.items().at(1)["source"].string() == "job.py");
  CHECK(functions.items().at(1)["name"].string() != "idle");
  CHECK(row(functions, "Condition.wait")["self_ns"].integer() > 300'000'000);
  REQUIRE(ctl({"export", "out", "--format", "json", "-o", "copy"}).wait_status == 0);
  CHECK(ctl({"report", "copy", "--json"}).json()["functions"].items().at(0)["name"] ==
        Json("slow"));
}

TEST_CASE_FIXTURE(Python, "a trifle of the program's own does not lead a library's long thread") {
  succeed(kTracePython, script(R"(import _thread, selectors, socket, time
left, right = socket.socketpair()
_thread.start_new_thread(socket.SocketIO(left, "r").readinto, (bytearray(1),))
selectors.DefaultSelector().select(2)
)"));
  CHECK(report()["functions"].items().at(0)["source"].string() != "job.py");
}

TEST_CASE_FIXTURE(Python, "Python's functions of one name stay apart, also in a comparison") {
  write("a/__init__.py", "def f(): pass\n");
  write("b/__init__.py", "def f(): pass\n");
  const Strings program = script(R"(import a, b, os
first = lambda: 1
second = lambda: 2
def twice(): pass
earlier = twice
def twice(): pass
for _ in range(int(os.environ["ROUNDS"])): first(), earlier(), a.f()
second(), twice(), b.f()
)");
  succeed(kTracePython, program, {"ROUNDS=10"});
  write("before.json", ctl({"report", "out", "--json"}).out);
  succeed(kTracePython, program, {"ROUNDS=30"});
  Strings changes;
  const Json rows = ctl({"diff", "before.json", "out", "--json"}).json()["functions"];
  for (const Json& each : rows.items()) {
    const std::string& name = each["name"].string();
    if (name == "<lambda>:2" || name == "<lambda>:3" || name == "twice" || name == "f") {
      changes.push_back(
          format("{} {} {}", name, each["source"].string(), each["change"]["calls"].integer()));
    }
  }
  std::ranges::sort(changes);
  CHECK(changes == Strings{"<lambda>:2 job.py 20", "<lambda>:3 job.py 0", "f a/__init__.py 20",
                           "f b/__init__.py 0", "twice job.py:4 20", "twice job.py:6 0"});
}

}  // namespace shim::test
