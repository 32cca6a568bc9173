// What a call with no header costs, as ratios within one interleaved run.
#include <map>

#include "bench.hpp"

namespace shim::test {
namespace {

constexpr int kRounds = 7;
constexpr int64_t kCalls = 5'000'000;

Strings with_library(const Strings& flags) {
  return Strings{built("bin/shim_ctl"),
                 "run",
                 "-o",
                 "out",
                 "--library",
                 "libtiny.so",
                 "--set",
                 "GeneralSettings.timeline.max_events=0"} +
         flags + Strings{"--"};
}

double call_ns(const Strings& prefix, bool must_record) {
  const Sandbox box;
  const Json figures =
      run_or_throw(box, prefix + Strings{here("caller"), std::to_string(kCalls), "1"}).json();
  if (must_record &&
      box.ctl({"report", "out", "--json"}).json()["functions"].items().at(0)["calls"] !=
          Json(kCalls)) {
    throw Error("not every call was recorded");
  }
  return figures["call_ns"].number();
}

}  // namespace

void bench_library(Targets& targets) {
  const std::map<std::string, Strings> setups{{"trace", with_library({})},
                                              {"totals", with_library({"-t", "totals"})},
                                              {"stopped", with_library({"-t", "profile_api"})}};
  std::map<std::string, std::vector<double>> ratios;
  for (int round = 0; round < kRounds; ++round) {
    const double bare = call_ns({}, false);
    const double floor = call_ns({"env", "LD_PRELOAD=" + here("libfloor.so")}, false) - bare;
    for (const auto& [name, prefix] : setups) {
      ratios[name].push_back((call_ns(prefix, name != "stopped") - bare) / floor);
    }
  }
  targets.at_most("a call with no header, times the floor", median(ratios["trace"]), 1.7);
  Targets::none("the same in totals, which run hooks", median(ratios["totals"]));
  Targets::none("the same with the profiler stopped", median(ratios["stopped"]));
}

}  // namespace shim::test
