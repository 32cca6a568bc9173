// What the summary of a capture costs, against what recording it did.
#include <map>

#include "bench.hpp"

namespace shim::test {
namespace {

constexpr int kRounds = 5;
constexpr int64_t kCalls = 100'000'000;

Strings caller(int64_t calls) { return {here("caller"), std::to_string(calls), "1", "mixed"}; }

double call_ns(const Sandbox& box, const Strings& command) {
  return run_or_throw(box, command).json()["call_ns"].number();
}

double record(const Sandbox& box, const char* folder, int64_t calls) {
  return call_ns(
      box, Strings{built("bin/shim_ctl"), "run", "-o", folder, "--adapter", here("libshim_tiny.so"),
                   "--set", "GeneralSettings.timeline.max_events=0", "--"} +
               caller(calls));
}

Cost report_in_full(const Sandbox& box, const char* folder, int64_t calls) {
  Cost cost = measure_ctl(box, {"report", folder, "--json"});
  if (cost.outcome.json()["paths"].items().at(0)["calls"] != Json(calls / 2)) {
    throw Error("the report does not count every call");
  }
  return cost;
}

// 10 million calls that each have a file and bytes. `launcher` goes before the command.
double copying_ns(const Sandbox& box, const Strings& launcher) {
  run_or_throw(box, launcher + Strings{"/usr/bin/time", "-f", "%e", "-o", "seconds", "dd",
                                       "if=/dev/zero", "of=/dev/null", "bs=1", "count=5000000"});
  return std::stod(read_text(box / "seconds")) * 1e9;
}

}  // namespace

void bench_summary(Targets& targets) {
  std::map<std::string, std::vector<double>> figures;
  for (int round = 0; round < kRounds; ++round) {
    const Sandbox box;
    const double bare_ns = call_ns(box, caller(kCalls));
    const double recording_ns = (record(box, "long", kCalls) - bare_ns) * kCalls;
    const Cost summary = measure_ctl(box, {"report", "long"});
    const Cost full = report_in_full(box, "long", kCalls);
    record(box, "short", kCalls / 10);
    const Cost shorter = report_in_full(box, "short", kCalls / 10);
    figures["recording"].push_back(recording_ns / 1e9);
    figures["summary"].push_back(summary.time_ns / recording_ns);
    figures["full"].push_back(full.time_ns / recording_ns);
    figures["peak"].push_back(std::max(summary.peak_mb, full.peak_mb));
    figures["growth"].push_back(full.time_ns / shorter.time_ns / 10);

    const double plain_ns = copying_ns(box, {});
    const double recorded_ns = copying_ns(box, {built("bin/shim_ctl"), "run", "-o", "io", "--set",
                                                "GeneralSettings.timeline.max_events=0", "--"});
    const double io_ns = measure_ctl(box, {"report", "io"}).time_ns;
    figures["io"].push_back(io_ns / recorded_ns);
    figures["io added"].push_back(io_ns / (recorded_ns - plain_ns));
  }
  say(format("100M calls; medians of {} interleaved rounds", kRounds));
  Targets::none("seconds that recording added", median(figures["recording"]));
  targets.at_most("the summary's time, times that", median(figures["summary"]), 1);
  targets.at_most("the time of every section, times that", median(figures["full"]), 1);
  targets.at_most("peak memory, MB", median(figures["peak"]), 256);
  targets.at_most("time for each call, times that at a tenth of the size",
                  median(figures["growth"]), kMostGrowth);
  say("10M reads and writes of one byte, by dd");
  targets.at_most("the summary's time, times the recorded run's", median(figures["io"]), 1);
  Targets::none("the same, times what recording added", median(figures["io added"]));
}

}  // namespace shim::test
