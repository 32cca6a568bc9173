// What the summary of a capture costs, against what recording it did.
#include <chrono>

#include "bench.hpp"

namespace shim::test {
namespace {

constexpr int kRounds = 9;
constexpr int64_t kCalls = 20'000'000;

Strings caller(int64_t calls) { return {here("caller"), std::to_string(calls), "1"}; }

double call_ns(const Sandbox& box, const Strings& command) {
  return run_or_throw(box, command).json()["call_ns"].number();
}

double record(const Sandbox& box, const char* folder, int64_t calls) {
  return call_ns(
      box, Strings{built("bin/shim_ctl"), "run", "-o", folder, "--adapter", here("libshim_tiny.so"),
                   "--set", "GeneralSettings.timeline.max_events=0", "--"} +
               caller(calls));
}

struct Cost {
  double time_ns;
  double peak_kib;
};

// Of the whole command, with its start.
Cost summarise(const Sandbox& box, const char* folder, int64_t calls) {
  const auto start = std::chrono::steady_clock::now();
  const Outcome outcome = run_or_throw(
      box, {"/usr/bin/time", "-f", "%M", built("bin/shim_ctl"), "report", folder, "--json"});
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  if (outcome.json()["functions"].items().at(0)["calls"] != Json(calls)) {
    throw Error("the summary does not count every call");
  }
  return {time.count(), std::stod(outcome.err)};
}

}  // namespace

void bench_summary(Targets& targets) {
  std::vector<double> recording_ns;
  std::vector<double> summary_ns;
  std::vector<double> ratios;
  std::vector<double> growths;
  for (int round = 0; round < kRounds; ++round) {
    const Sandbox box;
    const double bare_ns = call_ns(box, caller(kCalls));
    recording_ns.push_back(record(box, "long", kCalls) - bare_ns);
    const Cost cost = summarise(box, "long", kCalls);
    summary_ns.push_back(cost.time_ns / kCalls);
    ratios.push_back(summary_ns.back() / recording_ns.back());
    record(box, "short", kCalls / 10);
    growths.push_back(cost.peak_kib / summarise(box, "short", kCalls / 10).peak_kib);
  }
  say(format("Medians of {} interleaved rounds", kRounds));
  Targets::none("ns to record a call", median(recording_ns));
  Targets::none("ns to summarise a call", median(summary_ns));
  targets.at_most("the summary's time, times that of recording", median(ratios), 1);
  targets.at_most("its peak memory at 20M calls, times that at 2M", median(growths), 1.05);
}

}  // namespace shim::test
