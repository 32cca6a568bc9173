// What sampling adds to a program's own time, beside `perf record` at the same rate.
#include <map>

#include "bench.hpp"

namespace shim::test {
namespace {

constexpr int kRounds = 21;

struct Measured {
  double seconds;
  double bytes;
  double rate_hz;
};

Measured measure(const Strings& launcher) {
  const Sandbox box;
  const double seconds = std::stod(run_or_throw(box, launcher + Strings{here("nested")}).out);
  Measured measured{seconds, static_cast<double>(bytes_in(box)), 0};
  if (is_present(box / "out")) {
    const Json samples = box.ctl({"report", "out", "--json"}).json()["samples"];
    if (samples["functions"].items().at(0)["name"] != Json("shuffle") ||
        samples["paths"].items().size() < 30) {
      throw Error("the stacks were not recorded whole: {}", to_json(samples["paths"]));
    }
    measured.rate_hz = samples["rate_hz"].number();
  }
  return measured;
}

}  // namespace

void bench_sampler(Targets& targets) {
  const Strings perf = split("perf record -q -e cpu-clock:u -F 997 --no-buildid", ' ');
  const std::map<std::string, Strings> launchers{
      {"Sampler", {built("bin/shim_ctl"), "run", "-t", "hotspots", "-o", "out", "--"}},
      {"perf record with no stacks", perf + Strings{"--"}},
      {"perf record --call-graph dwarf", perf + Strings{"--call-graph", "dwarf", "--"}}};
  std::map<std::string, std::vector<double>> figures;
  for (int round = 0; round < kRounds; ++round) {
    // Each lies between two bare runs, since the machine's speed drifts.
    double before = measure({}).seconds;
    for (const auto& [name, launcher] : launchers) {
      const Measured measured = measure(launcher);
      const double after = measure({}).seconds;
      figures[name].push_back(100 * (2 * measured.seconds / (before + after) - 1));
      figures[name + " kB"].push_back(measured.bytes / measured.seconds / 1e3);
      figures[name + " Hz"].push_back(measured.rate_hz);
      figures["bare"].push_back(before = after);
    }
  }
  say(format("Medians of {} interleaved rounds", kRounds));
  Targets::none("seconds, bare", median(figures["bare"]));
  targets.at_least("Sampler, samples a second", median(figures["Sampler Hz"]), 900);
  for (const auto& [name, launcher] : launchers) {
    if (name == "Sampler") {
      targets.at_most(name + ", % added", median(figures[name]), 3);
    } else {
      Targets::none(name + ", % added", median(figures[name]));
    }
    Targets::none(name + ", kB written a second", median(figures[name + " kB"]));
  }
}

}  // namespace shim::test
