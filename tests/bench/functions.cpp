// What a call of one of the program's own functions costs, as ratios within one interleaved run.
#include <map>

#include "bench.hpp"

namespace shim::test {
namespace {

constexpr int kRounds = 9;
constexpr int64_t kCalls = 10'000'000;

Strings traced(const char* program, const char* names = "*") {
  return {built("bin/shim_ctl"),
          "run",
          "-o",
          "out",
          "-t",
          "functions",
          "--functions",
          names,
          "--set",
          "GeneralSettings.timeline.max_events=0",
          "--",
          here(program)};
}

double call_ns(const Strings& command, bool must_record) {
  const Sandbox box;
  const Outcome outcome = run_or_throw(box, command + Strings{std::to_string(kCalls), "1"});
  if (must_record && outcome.err.find("10,000,000") == std::string::npos) {
    throw Error("{}: not every call was recorded", command.back());
  }
  return outcome.json()["call_ns"].number();
}

}  // namespace

void bench_functions(Targets& targets) {
  const std::map<std::string, Strings> commands{
      {"hooks", traced("own_hooks")},
      {"mcount", traced("own_mcount")},
      {"patched", traced("own_patchable")},
      {"unwanted hooks", traced("own_hooks", "main")},
      {"unwanted entry", traced("own_patchable", "main")}};
  std::map<std::string, std::vector<double>> ratios;
  for (int round = 0; round < kRounds; ++round) {
    const double floor_ns =
        call_ns({"env", "LD_PRELOAD=" + here("libfloor.so"), here("caller")}, false) -
        call_ns({here("caller")}, false);
    const double bare_ns = call_ns({here("own_patchable")}, false);
    for (const auto& [name, command] : commands) {
      ratios[name].push_back((call_ns(command, !name.starts_with("unwanted")) - bare_ns) /
                             floor_ns);
    }
  }
  say(format("Medians of {} interleaved rounds", kRounds));
  targets.at_most("an own function with hooks, times the floor", median(ratios["hooks"]), 1.4);
  targets.at_most("one with a patchable entry, times the floor", median(ratios["patched"]), 1.4);
  targets.at_most("one with -pg, times the floor", median(ratios["mcount"]), 1.4);
  Targets::none("an unwanted one with hooks, times the floor", median(ratios["unwanted hooks"]));
  targets.at_most("an unwanted patchable one, times the floor", median(ratios["unwanted entry"]),
                  0.02);
}

}  // namespace shim::test
