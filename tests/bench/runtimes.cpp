// What recording adds to the constructs of OpenMP, pthread and NVTX.
#include <map>

#include "bench.hpp"

namespace shim::test {

void bench_runtimes(Targets& /*targets*/) {
  constexpr int kRounds = 7;
  const Strings program{here("constructs")};
  std::map<std::string, std::vector<double>> bare_ns;
  std::map<std::string, std::vector<double>> added_ns;
  for (int round = 0; round < kRounds; ++round) {
    const Sandbox box;
    // Both run on libomp.
    const Json bare = run_or_throw(box, Strings{"env", "LD_PRELOAD=libomp.so.5"} + program).json();
    const Json traced =
        run_or_throw(box, Strings{built("bin/shim_ctl"), "run", "--api", "default,openmp,pthread",
                                  "--set", "GeneralSettings.timeline.max_events=0", "--"} +
                              program)
            .json();
    for (const auto& [name, time] : bare.members()) {
      bare_ns[name].push_back(time.number());
      added_ns[name].push_back(traced[name].number() - time.number());
    }
  }
  for (const auto& [name, times] : bare_ns) {
    Targets::none("ns for " + name + ", bare", median(times));
    Targets::none("  added", median(added_ns[name]));
  }
}

}  // namespace shim::test
