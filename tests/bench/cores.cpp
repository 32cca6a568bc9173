// What a second core does for a report.
#include <chrono>

#include "bench.hpp"

namespace shim::test {
namespace {

void hold_two_against_one(Targets& targets, const std::string& name, const Strings& program) {
  const Sandbox box;
  run_or_throw(box, {"sh", "-c", "seq 3000000 >lines"});
  run_or_throw(box, Strings{built("bin/shim_ctl"), "run", "-o", "out", "--adapter",
                            here("libshim_tiny.so"), "--"} +
                        program);
  const auto report = [&box](const char* cores) {
    const auto start = std::chrono::steady_clock::now();
    Outcome outcome = run_or_throw(
        box, {"env", "SHIM_CACHE=off", built("bin/shim_ctl"), "report", "out", "--cores", cores});
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    return std::pair(time.count(), std::move(outcome.out));
  };
  std::vector<double> ratios;
  std::vector<double> times;
  for (int round = 0; round < rounds(7); ++round) {
    const auto [one_ms, by_one] = report("1");
    const auto [two_ms, by_two] = report("2");
    if (by_one != by_two) {
      throw Error("the report of {} depends on the number of cores", name);
    }
    ratios.push_back(two_ms / one_ms);
    times.push_back(one_ms);
  }
  targets.at_most(name, median(ratios), 0.6);
  Targets::none("  ms on one core", median(times));
}

}  // namespace

void bench_cores(Targets& targets) {
  say("A report on two cores, times that on one");
  hold_two_against_one(targets, "one process: sed p on 3 million lines",
                       {"sh", "-c", "exec sed p lines >/dev/null"});
  hold_two_against_one(targets, "one process: 50M plain calls",
                       {here("caller"), "50000000", "1", "mixed"});
  hold_two_against_one(
      targets, "six processes: sed p on a million lines each",
      {"sh", "-c", "for each in 1 2 3 4 5 6; do sed 'p;1000000q' lines >/dev/null; done"});
}

}  // namespace shim::test
