// How fast HwTrace compiles, simulates and records, and how that grows with the graph.
#include "bench.hpp"

namespace shim::test {
namespace {

constexpr int kRounds = 3;
constexpr int kNodes = 1000;
constexpr int kLaunches = 100;

double seconds_per_event(int nodes) {
  const Sandbox box;
  const Strings program{here("launcher"), std::to_string(nodes), std::to_string(kLaunches)};
  const double bare = run_or_throw(box, program).json().number();
  const double traced =
      run_or_throw(box, Strings{built("bin/shim_ctl"), "run", "-t", "profile_api", "--set",
                                "HwTrace.generalOptions.traceBufferSize=0x80000000", "--"} +
                            program)
          .json()
          .number();
  const Json report = box.ctl({"report", ".", "--json"}).json();
  const int64_t events = report["device"]["events"].integer();
  if (events < int64_t{nodes} * kLaunches || report["trust"]["lost_events"] != Json(0)) {
    throw Error("only {} events were recorded", events);
  }
  return (traced - bare) / static_cast<double>(events);
}

}  // namespace

void bench_simulator(Targets& targets) {
  std::vector<double> rates;
  std::vector<double> large_rates;
  std::vector<double> growths;
  for (int round = 0; round < kRounds; ++round) {
    rates.push_back(1e-6 / seconds_per_event(kNodes));
    large_rates.push_back(1e-6 / seconds_per_event(10 * kNodes));
    growths.push_back(rates.back() / large_rates.back());
  }
  targets.at_least("million events a second, 1,000 nodes", median(rates), 2);
  targets.at_least("million events a second, 10,000 nodes", median(large_rates), 2);
  targets.at_most("time for each event at ten times the size", median(growths), 1.25);
}

}  // namespace shim::test
