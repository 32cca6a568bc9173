// How fast HwTrace compiles, simulates and records against the release, and how that grows with the
// graph.
#include <algorithm>

#include "bench.hpp"

namespace shim::test {
namespace {

constexpr int kRounds = 5;
constexpr int kLaunches = 100;

struct Load {
  const char* name;
  int nodes;
  bool is_mixed;
  std::vector<double> rates{};  // in millions of events a second
  std::vector<double> gains{};
};

struct Recording {
  double seconds;
  int64_t events;
};

// The same program runs under both, so that only the profiler differs.
Recording record(const std::string& shim_ctl, const Strings& program) {
  const Sandbox box;
  const Outcome outcome =
      run_or_throw(box, Strings{shim_ctl, "run", "-t", "profile_api", "--set",
                                "HwTrace.generalOptions.traceBufferSize=0x80000000", "--"} +
                            program);
  const Json report = box.ctl({"report", ".", "--json"}).json();
  if (report["trust"]["lost_events"] != Json(0)) {
    throw Error("{} lost events", shim_ctl);
  }
  return {outcome.json().number(), report["device"]["events"].integer()};
}

void measure(Load& load) {
  Strings program{here("launcher"), std::to_string(load.nodes), std::to_string(kLaunches)};
  if (load.is_mixed) {
    program.emplace_back("mixed");
  }
  const double bare = run_or_throw(Sandbox(), program).json().number();
  const Recording own = record(built("bin/shim_ctl"), program);
  const Recording old = record(released("bin/shim_ctl"), program);
  if (own.events != old.events || own.events < int64_t{load.nodes} * kLaunches / 2) {
    throw Error("{} events were recorded, and {} by the release", own.events, old.events);
  }
  load.rates.push_back(1e-6 * static_cast<double>(own.events) / (own.seconds - bare));
  load.gains.push_back((old.seconds - bare) / (own.seconds - bare));
}

}  // namespace

void bench_simulator(Targets& targets) {
  std::vector<Load> loads{{"1,000 nodes", 1000, false},
                          {"10,000 nodes", 10'000, false},
                          {"4 graphs on 2 streams", 2000, true}};
  std::vector<double> growths;
  for (int round = 0; round < rounds(kRounds); ++round) {
    std::ranges::for_each(loads, measure);
    growths.push_back(loads[0].rates.back() / loads[1].rates.back());
  }
  for (const Load& load : loads) {
    Targets::none(format("million events a second, {}", load.name), median(load.rates));
    targets.at_least("  times the release's", median(load.gains), 2);
  }
  targets.at_most("time for each event at ten times the size", median(growths), kMostGrowth);
}

}  // namespace shim::test
