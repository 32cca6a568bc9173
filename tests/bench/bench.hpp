// What the parts of the benchmark share. See docs/performance.md.
#pragma once

#include "support/process.hpp"

namespace shim::test {

std::string here(const char* name);

// A file in a build of the last release. `./dev bench` makes one, or SHIM_BENCH_RELEASE names it.
std::string released(const Path& relative);

// For a quick look, SHIM_BENCH_ROUNDS takes the place of the usual number.
int rounds(int usual);

Outcome run_or_throw(const Sandbox& box, const Strings& command);
uintmax_t bytes_in(const Sandbox& box);
double median(std::vector<double> values);
void say(const std::string& line);

// Linear growth, with room for caches and noise: the time for each item at ten times the size.
constexpr double kMostGrowth = 1.25;

struct Cost {
  Outcome outcome;
  double time_ns;
  double peak_mb;
};

// Of a whole shim_ctl command, with its start.
Cost measure_ctl(const Sandbox& box, const Strings& arguments);

class Targets {
 public:
  void at_most(const std::string& what, double value, double target) {
    hold(what, value, "most", target, value <= target);
  }
  void at_least(const std::string& what, double value, double target) {
    hold(what, value, "least", target, value >= target);
  }
  static void none(const std::string& what, double value);
  bool are_met() const { return are_met_; }

 private:
  void hold(const std::string& what, double value, const char* side, double target, bool is_met);

  bool are_met_ = true;
};

void bench_attach(Targets& targets);
void bench_calls(Targets& targets);
void bench_cores(Targets& targets);
void bench_early(Targets& targets);
void bench_functions(Targets& targets);
void bench_gui(Targets& targets);
void bench_hpcc(Targets& targets);
void bench_import(Targets& targets);
void bench_leaks(Targets& targets);
void bench_library(Targets& targets);
void bench_names(Targets& targets);
void bench_python(Targets& targets);
void bench_ranks(Targets& targets);
void bench_recorder(Targets& targets);
void bench_runtimes(Targets& targets);
void bench_sampler(Targets& targets);
void bench_simulator(Targets& targets);
void bench_summary(Targets& targets);

// The part `commands`.
void bench_cat(Targets& targets);
void bench_lammps(Targets& targets);
void bench_make(Targets& targets);
void bench_redis(Targets& targets);
void bench_sed(Targets& targets);
void bench_true(Targets& targets);

}  // namespace shim::test
