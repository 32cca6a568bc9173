// A PyTorch loop whose DataLoader is slow.
#include "support/pythons.hpp"

namespace shim::test {
namespace {

// The workers time the slow function by their own CPU clocks, and it prints their sum.
constexpr std::string_view kSlowLoader = R"py(
import math, sys, time, torch
def augment(seed):
    total = 0.0
    for step in range(int(sys.argv[2])): total += math.sin(seed + step)
    return total
class Images(torch.utils.data.Dataset):
    def __len__(self): return 256
    def __getitem__(self, index):
        start = time.thread_time_ns()
        value = augment(index)
        return torch.full([8], value), time.thread_time_ns() - start
torch.set_num_threads(1)
model, spent = torch.nn.Linear(8, 1), 0
with torch.profiler.profile(with_stack=sys.argv[2] == "1") as profile:
    for images, times in torch.utils.data.DataLoader(Images(), batch_size=32, num_workers=2):
        model(images).sum().backward()
        spent += int(times.sum())
profile.export_chrome_trace("trace.json")
print(spent)
)py";

}  // namespace

TEST_CASE_FIXTURE(Python, "a slow function in PyTorch's workers leads, also beside its profiler") {
  const char* interpreter = std::getenv("SHIM_TEST_PYTORCH");
  if (interpreter == nullptr) {
    skip("SHIM_TEST_PYTORCH names no Python");
    return;
  }
  python = interpreter;
  const double spent_ns =
      std::stod(succeed({"-t", "hotspots"}, script(kSlowLoader) + Strings{"60000"}).out);
  ctl({"export", "out", "--format", "folded", "--name", "sample", "-o", "stacks.folded"});
  // The whole report is too large for a test to parse.
  write("first.py",
        "import json, sys\nprint(json.dumps(json.load(sys.stdin)['samples']['functions'][0]))");
  const Json first = shell("shim_ctl report out --json | /usr/bin/python3 first.py").json();
  CHECK(first["name"].string() == "augment");
  CHECK(first["cpu_ns"].number() == doctest::Approx(spent_ns).epsilon(0.1));
  CHECK_HAS(shell("grep -m 1 augment stacks.folded").out,
            ";_worker_loop;_MapDatasetFetcher.fetch;");

  succeed({"-t", "python", "--functions", "augment"}, script(kSlowLoader) + Strings{"1"});
  CHECK(calls("augment") == 256);
  CHECK(shell("grep -c 'linear.py(.*): forward' trace.json").out == "8\n");
}

}  // namespace shim::test
