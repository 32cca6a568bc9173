// What the parts of the benchmark share. See docs/performance.md.
#pragma once

#include "support/process.hpp"

namespace shim::test {

std::string here(const char* name);
Outcome run_or_throw(const Sandbox& box, const Strings& command);
uintmax_t bytes_in(const Sandbox& box);
double median(std::vector<double> values);
void say(const std::string& line);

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

void bench_calls(Targets& targets);
void bench_hpcc(Targets& targets);
void bench_simulator(Targets& targets);
void bench_summary(Targets& targets);

}  // namespace shim::test
