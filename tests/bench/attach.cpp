// What a call costs after Shim has attached and detached.
#include "bench.hpp"

namespace shim::test {
namespace {

// The caller waits for its input to end.
constexpr const char* kDetached = R"(mkfifo go; "$0" 10000000 wait <go & exec 8>go
until grep -q libtiny /proc/$!/maps; do sleep 0.01; done; sleep 0.05
shim_ctl attach $! -o out --adapter "$1" --duration 10ms --quiet; exec 8>&-; wait $!)";

}  // namespace

void bench_attach(Targets& targets) {
  constexpr int kRounds = 15;
  std::vector<double> ratios;
  for (int round = 0; round < kRounds; ++round) {
    const Sandbox box;
    const auto call_ns = [&box](const Strings& command) {
      return run_or_throw(box, command).json()["call_ns"].number();
    };
    const Strings caller{here("caller"), "10000000", "1"};
    const double bare = call_ns(caller);
    const double floor = call_ns(Strings{"env", "LD_PRELOAD=" + here("libfloor.so")} + caller);
    const double detached =
        call_ns({"bash", "-ec", kDetached, here("caller"), here("libshim_tiny.so")});
    ratios.push_back((detached - bare) / (floor - bare));
  }
  targets.at_most("a detached program, times the floor", median(ratios), 0.15);
}

}  // namespace shim::test
