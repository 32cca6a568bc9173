// What a call costs in a flight recorder, against a full trace within one interleaved run.
#include "bench.hpp"

namespace shim::test {
namespace {

constexpr int kRounds = 7;
constexpr int64_t kCalls = 20'000'000;
constexpr uintmax_t kRingMib = 16;

struct Flown {
  double call_ns;
  double capture_mib;
};

Flown fly(bool keeps_last, const Strings& arguments) {
  const Sandbox box;
  const Json figures =
      run_or_throw(
          box,
          Strings{built("bin/shim_ctl"), "run", "-o", "out", "--adapter", here("libshim_tiny.so"),
                  "--set", "GeneralSettings.timeline.max_events=0", "--set",
                  format("GeneralSettings.capture.keep_last_mib={}", keeps_last ? kRingMib : 0),
                  "--", here("caller")} +
              arguments)
          .json();
  if (keeps_last && box.ctl({"report", "out", "--json"}).json()["trust"]["calls"].integer() <
                        std::stoll(arguments[0]) * std::stoll(arguments[1])) {
    throw Error("the flight recorder has not counted every call");
  }
  const Path capture = list_directory(list_directory(box / "out", "").at(0), ".capture").at(0);
  return {figures["call_ns"].number(),
          static_cast<double>(std::filesystem::file_size(capture)) / (1 << 20)};
}

double times_full_trace(const Strings& arguments) {
  std::vector<double> ratios;
  for (int round = 0; round < kRounds; ++round) {
    const double full_ns = fly(false, arguments).call_ns;
    ratios.push_back(fly(true, arguments).call_ns / full_ns);
  }
  return median(ratios);
}

}  // namespace

void bench_recorder(Targets& targets) {
  const std::string calls = std::to_string(kCalls);
  targets.at_most("a call, times that in a full trace", times_full_trace({calls, "1"}), 1);
  targets.at_most("the same, for two functions by turns", times_full_trace({calls, "1", "mixed"}),
                  1);
  targets.at_most("MiB of the capture after 500M calls", fly(true, {"500000000", "1"}).capture_mib,
                  kRingMib);
}

}  // namespace shim::test
