// How soon the editor shows the result of an action on the Gaudi3 tree. A browser takes the times.
#include "bench.hpp"

namespace shim::test {

void bench_gui(Targets& targets) {
  constexpr double kAtOnceMs = 100;
  constexpr double kWithServerMs = 300;
  const Sandbox box;
  run_or_throw(box,
               {"env", "BUILD_DIR=" + built("").string(),
                "BENCH_OUTPUT=" + (box / "times.json").string(), source("shim_ctl/web/tests/run")});
  const Json times = read_json(box / "times.json");
  const auto hold = [&](const char* action, const char* what, double target_ms) {
    std::vector<double> rounds;
    for (const Json& time : times[action].items()) {
      rounds.push_back(time.number());
    }
    targets.at_most(what, median(rounds), target_ms);
  };
  say(format("ms until the result is drawn; medians of {} rounds", times["open"].items().size()));
  hold("expand", "showing Gaudi3's units", kAtOnceMs);
  hold("search", "a search that matches every unit", kAtOnceMs);
  hold("edit", "switching one unit", kAtOnceMs);
  hold("select_all", "Select All", kAtOnceMs);
  hold("undo", "undoing that", kAtOnceMs);
  hold("checked", "Select All, with the server's check and new JSON", kWithServerMs);
  hold("open", "opening a config", kWithServerMs);
}

}  // namespace shim::test
