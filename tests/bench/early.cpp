// How much of the summary is left when the program has ended.
#include "base/environment.hpp"
#include "bench.hpp"

namespace shim::test {
namespace {

void hold_end_against_report(Targets& targets, const std::string& name, const Strings& program) {
  std::vector<double> ratios;
  std::vector<double> times;
  for (int round = 0; round < rounds(7); ++round) {
    const Sandbox box;
    run_or_throw(box, Strings{built("bin/shim_ctl"), "run", "-o", "out", "--adapter",
                              here("libshim_tiny.so"), "--"} +
                          program);
    const int64_t summarised_unix_ns = now_unix_ns();
    const Path run = list_directory(box / "out", "").at(0);
    const Outcome later =
        run_or_throw(box, {"env", "SHIM_CACHE=off", built("bin/shim_ctl"), "report", "out"});
    const int64_t report_ns = now_unix_ns() - summarised_unix_ns;
    if (later.out != read_text(run / "summary.txt")) {
      throw Error("the summary of {} is not that of a later report", name);
    }
    const int64_t ended_unix_ns =
        read_json(run / "run.json")["launched"]["ended_unix_ns"].integer();
    times.push_back(static_cast<double>(summarised_unix_ns - ended_unix_ns));
    ratios.push_back(times.back() / static_cast<double>(report_ns));
  }
  targets.at_most(name, median(ratios), 0.5);
  Targets::none("  ms", median(times) / 1e6);
}

}  // namespace

void bench_early(Targets& targets) {
  say("From the program's end to its summary, times a report from nothing");
  hold_end_against_report(targets, "100M calls", {here("caller"), "100000000", "1", "mixed"});
  hold_end_against_report(targets, "10M reads and writes by dd",
                          {"dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=5000000"});
  hold_end_against_report(targets, "sed p on 3 million lines",
                          {"sh", "-c", "seq 3000000 >lines; exec sed p lines >/dev/null"});
}

}  // namespace shim::test
