// Python's frames in samples, call sites and leaks.
#include <shim/samples.h>

#include "formats/input.hpp"
#include "support/pythons.hpp"

namespace shim::test {
namespace {

const Strings kMarkedStacks{"--set", "HostProfiler.call_sites=128", "--set",
                            "HostProfiler.functions=ftruncate"};

// Each as `show` gives its frames, innermost first.
Strings marked_stacks(const Path& input, std::string (*show)(const shim_frame&)) {
  Strings stacks;
  open_input(input).for_each([&](const shim_event& event) {
    std::string& text = stacks.emplace_back();
    for (const shim_frame* frame = event.stack; frame != nullptr; frame = frame->caller) {
      text += show(*frame);
    }
    return true;
  });
  std::ranges::sort(stacks);
  return stacks;
}

std::string script_place(const shim_frame& frame) {
  const std::string name = frame.function;
  const std::string bare = name.substr(0, name.find(':')).substr(name.rfind('.') + 1);
  return shim_is_script_frame(&frame) ? format("{}@{}:{};", bare, frame.file, frame.line) : "";
}

// Each call of `mark` prints what Python itself makes of its stack.
constexpr std::string_view kShapes = R"py(
import asyncio, os, sys, threading
file = os.open("marks", os.O_RDWR | os.O_CREAT)
def mark(*ignored):
    frame, text = sys._getframe(), ""
    def place(): return f"{frame.f_code.co_name}@{frame.f_code.co_filename}:{frame.f_lineno};"
    os.ftruncate(file, 0); text = place()
    while frame := frame.f_back: text += place()
    os.write(1, os.fsencode(text + "\n"))
class Thing:
    def __init__(self): mark()
    def __getitem__(self, index):
        return mark(1,
                    2)
def numbers():
    yield mark()
    try: yield 1
    except KeyError: mark()
    yield 2
def outer(): yield from numbers()
async def task():
    await asyncio.sleep(0)
    mark()
def größe_λ(): [mark() for _ in "a"]
def deep(levels): deep(levels - 1) if levels else mark()
for _ in range(30): Thing()[0]
each = outer(); next(each); next(each); each.throw(KeyError())
asyncio.run(task())
größe_λ()
sorted([1], key=lambda item: mark())
deep(100)
exec(compile("x = 1\n" * 900 + "\n" * 300 + "mark()", "long \U0001F40D \udcff.py", "exec"))
for index in range(10, 60):  # each takes the addresses of the one before
    exec(compile("\n" * index + f"def made{index}(): mark()\nmade{index}()", f"m{index}.py", "exec"), {"mark": mark})
thread = threading.Thread(target=mark); thread.start(); thread.join()
if os.fork() == 0:
    deep(2)
    os._exit(0)
os.wait()
)py";

constexpr std::string_view kHot = R"(
import ctypes, math, sys, time
native = ctypes.CDLL(sys.argv[1])
def slow():
    end = time.thread_time() + 0.3
    while time.thread_time() < end:
        for number in range(50000): str(number), math.sin(number * 1e9)
def main():
    slow()
    native.native_work(100)
main()
)";

// It frees code and the chunks of frames all the time, and exits while threads run.
constexpr std::string_view kRestless = R"py(
import threading, time
def deep(levels): return deep(levels - 1) + 1 if levels else sum(n for n in range(3))
def restless(index=0):
    while index >= 0 and time.process_time() < 0.6:
        index += 1
        exec(compile(f"def f(): return [*map(deep, (1, 400))]\nf()", f"made{index % 50}", "exec"), {"deep": deep})
def forever():
    while True: deep(300)
threading.Thread(target=forever, daemon=True).start()
threading.Thread(target=restless).start()
restless()
print("done")
)py";

}  // namespace

TEST_CASE_FIXTURE(Python, "Python's frames are those that it has itself, also in an archive") {
  WITH_EACH_PYTHON
  Strings expected = split(succeed(kMarkedStacks, script(kShapes)).out, '\n');
  std::ranges::sort(expected);
  REQUIRE(expected.size() == 119);
  CHECK(marked_stacks(*this / "out", script_place) == expected);
  ctl({"export", "out", "--format", "hltv", "-o", "whole.hltv"});
  ctl({"export", "out", "--format", "hltv", "--name", "ftruncate*", "-o", "part.hltv"});
  CHECK(marked_stacks(*this / "whole.hltv", script_place) == expected);
  CHECK(marked_stacks(*this / "part.hltv", script_place) == expected);
  const Json site = report()["call_sites"].items().at(0);
  CHECK(site["at"].string() == format("job.py:{}", line_of(kShapes, "os.ftruncate")));
}

TEST_CASE_FIXTURE(Python,
                  "Python's frames lie between the native ones, without the interpreter's") {
  WITH_EACH_PYTHON
  succeed(kMarkedStacks, script(R"(
import ctypes, os, sys, threading
native = ctypes.CDLL(sys.argv[1])
def through_c(function): return native.native_middle(ctypes.CFUNCTYPE(ctypes.c_int)(function))
def third(): return os.ftruncate(os.open("x", os.O_RDWR | os.O_CREAT), 0) or 0
def second(): return through_c(third)
def first(): through_c(second)
thread = threading.Thread(target=first); thread.start(); thread.join()
)"));
  const auto show = [](const shim_frame& frame) -> std::string {
    const std::string_view name = frame.function;
    if (shim_is_script_frame(&frame)) {
      return frame.flags == SHIM_FRAME_SCRIPT ? format("{} ", name) : "library ";
    }
    return name == "native_middle" || name.find("_PyEval") != std::string_view::npos
               ? format("[{}] ", name)
               : "";
  };
  CHECK(marked_stacks(*this / "out", show) ==
        Strings{"third [native_middle] through_c second [native_middle] through_c first library "
                "library library "});
}

TEST_CASE_FIXTURE(Python,
                  "a Python program's hotspot is its own function, and native time has its line") {
  WITH_EACH_PYTHON
  const Outcome outcome = succeed({"-t", "hotspots"}, script(kHot));
  const Json samples = report()["samples"];
  const Json& first = samples["functions"].items().at(0);
  CHECK(first["name"].string() == "slow");
  CHECK(first["where"].string() == format("job.py:{}", line_of(kHot, "str(number")));
  CHECK(first["cpu_ns"].integer() > 250'000'000);
  const Json native = row(samples["functions"], "churn");
  const int64_t line = line_of(kHot, "native_work");
  CHECK(native["under"].string() == "main");
  CHECK(native["under_line"].integer() == line);
  CHECK(row(samples["script_lines"], format("job.py:{}", line))["cpu_ns"].integer() >=
        native["cpu_ns"].integer());
  CHECK_HAS(outcome.err, format("under job.py:{}", line));
  ctl({"export", "out", "--format", "folded", "-o", "stacks.folded"});
  CHECK_HAS(read_text(*this / "stacks.folded"), ";<module>;main;slow ");
}

TEST_CASE_FIXTURE(Python, "Python survives samples at any instant, and none has a made-up frame") {
  WITH_EACH_PYTHON
  CHECK(succeed({"-t", "hotspots", "--set", "Sampler.rate_hz=10000"}, script(kRestless)).out ==
        "done\n");
  const Json functions = report()["samples"]["functions"];
  CHECK(functions.items().at(0)["name"].string() == "deep");
  for (const Json& function : functions.items()) {
    CHECK(function["name"].string() != "?");
  }
}

TEST_CASE_FIXTURE(Python, "a leak in native code names the Python line that led to it") {
  WITH_EACH_PYTHON
  const Outcome outcome = succeed({"-t", "leaks"}, script(R"py(import ctypes, sys
exec(compile("\n\ndef careless(): ctypes.CDLL(sys.argv[1]).native_leak()", "gone.py", "exec"))
careless()
del careless
)py"));
  const Json leak = row(report()["leaks"]["findings"], "native_leak");
  CHECK(leak["bytes"].integer() == 12345);
  CHECK_HAS(leak["brief"].string(), "careless  gone.py:3");
  CHECK_HAS(leak["description"].string(), "<module>  job.py:3");
}

TEST_CASE_FIXTURE(Python, "an embedded Python has frames and calls, also when it starts again") {
  WITH_EACH_PYTHON
  const std::string library =
      evaluate("sysconfig.get_config_var('LIBDIR') + '/libpython%d.%d.so' % sys.version_info[:2]");
  succeed(
      {"-t", "python", "--set", "HostProfiler.call_sites=8", "--set",
       "HostProfiler.functions=ftruncate,inner"},
      {fixture("python/python_embedder"), library,
       "import os\ndef inner(): os.ftruncate(os.open('x', os.O_RDWR | os.O_CREAT), 0)\ninner()"},
      {"PYTHONHOME=" + evaluate("sys.prefix"), "PYTHONMALLOC=debug"});
  CHECK(calls("inner") == 2);
  const std::vector<Event> marks = events("ftruncate64");
  REQUIRE(marks.size() == 2);
  for (const Event& mark : marks) {
    CHECK(mark.attributes["stack"].string().starts_with(
        "inner (<string>:2) < <module> (<string>:3) < "));
    CHECK_HAS(mark.attributes["stack"].string(), "main (embedder.c:");
  }
}

TEST_CASE_FIXTURE(Python,
                  "a Python that Shim cannot read is named, if its frames or calls are wanted") {
  const auto unseen = [this](const Strings& flags, const std::string& kind) {
    succeed(flags, {fixture("python/python_embedder"),
                    fixture(format("python/libpython_{}.so", kind)), ""});
    const Json all = report()["trust"]["unseen"];
    return all.items().empty()
               ? ""
               : all.items().at(0)["what"].string() + ": " + all.items().at(0)["why"].string();
  };
  CHECK(unseen({}, "later") == "");
  CHECK(unseen({"-t", "python"}, "later") ==
        "the code of Python 3.15.0: Shim does not know this version");
  CHECK(unseen(kMarkedStacks, "alpha") ==
        "the stack of Python 3.14.0a7: Shim does not know this version");
  CHECK_HAS(events("ftruncate").at(0).attributes["stack"].string(), "_PyEval_EvalFrameDefault");
  CHECK_HAS(unseen(kMarkedStacks, "free"), "free-threaded");
  CHECK_HAS(unseen(kMarkedStacks, "debug"), "debug build");
  CHECK_HAS(unseen(kMarkedStacks, "patched"), "objects differ");
}

}  // namespace shim::test
