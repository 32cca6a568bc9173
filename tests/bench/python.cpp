// What tracing adds to a Python call, beside viztracer and cProfile, and what sampling adds.
#include <cstdlib>
#include <map>

#include "bench.hpp"

namespace shim::test {
namespace {

constexpr int kCallRounds = 7;
constexpr int kSampledRounds = 21;

// It prints the nanoseconds of one call.
constexpr const char* kCalls = R"(
import sys, time
def leaf(x): return x
def loop(count):
    for index in range(count): leaf(index)
if sys.argv[1] == "viztracer":
    import viztracer
    viztracer.VizTracer(verbose=0).start()
elif sys.argv[1] == "cProfile":
    import cProfile
    cProfile.Profile().enable()
loop(1_000_000)
start = time.thread_time_ns()
loop(2_000_000)
print((time.thread_time_ns() - start) / 2e6)
)";

// It prints the seconds of some work that is 20 frames deep, each in another function.
constexpr const char* kDeep = R"py(
import time
def level0():
    start = time.thread_time()
    for _ in range(20000): sorted(str(number * number) for number in range(300))
    print(time.thread_time() - start)
for depth in range(1, 19):
    body = "    x = 1; y = [x, x + 1]\n" * 20
    exec(compile(f"def level{depth}():\n{body}    level{depth - 1}()", f"/some/long/path/to/module{depth}.py", "exec"))
level18()
)py";

double printed_by(const std::string& python, const char* name, const char* script,
                  const char* tool) {
  const Sandbox box;
  const Strings launcher =
      name != nullptr ? Strings{built("bin/shim_ctl"), "run", "-t", name, "-o", "out", "--"}
                      : Strings{};
  return std::stod(
      run_or_throw(box, launcher + Strings{python, box.write("job.py", script), tool}).out);
}

void bench_traced_calls(Targets& targets, const std::string& python) {
  const bool has_viztracer = Sandbox().run({python, "-c", "import viztracer"}).exit_code() == 0;
  std::map<std::string, std::vector<double>> figures;
  for (int round = 0; round < kCallRounds; ++round) {
    const double bare = printed_by(python, nullptr, kCalls, "");
    const double added = printed_by(python, "python", kCalls, "") - bare;
    figures["ns of a call, bare"].push_back(bare);
    figures["ns added by Shim"].push_back(added);
    figures["ns added by cProfile"].push_back(printed_by(python, nullptr, kCalls, "cProfile") -
                                              bare);
    if (has_viztracer) {
      figures["ns added by viztracer"].push_back(printed_by(python, nullptr, kCalls, "viztracer") -
                                                 bare);
    }
  }
  for (const auto& [what, values] : figures) {
    Targets::none(what, median(values));
  }
  if (has_viztracer) {
    targets.at_most("Shim's, times viztracer's",
                    median(figures["ns added by Shim"]) / median(figures["ns added by viztracer"]),
                    0.7);
  } else {
    say("no comparison with viztracer: SHIM_BENCH_PYTHON names no Python that has it");
  }
}

}  // namespace

void bench_python(Targets& targets) {
  const char* named = std::getenv("SHIM_BENCH_PYTHON");
  const std::string python = named != nullptr ? named : "/usr/bin/python3";
  bench_traced_calls(targets, python);
  std::vector<double> percents;
  // Each lies between two bare runs, since the machine's speed drifts.
  double before = printed_by(python, nullptr, kDeep, "");
  for (int round = 0; round < kSampledRounds; ++round) {
    const double sampled = printed_by(python, "hotspots", kDeep, "");
    const double after = printed_by(python, nullptr, kDeep, "");
    percents.push_back(100 * (2 * sampled / (before + after) - 1));
    before = after;
  }
  targets.at_most("sampling 20 frames, % added", median(percents), 3);
}

}  // namespace shim::test
