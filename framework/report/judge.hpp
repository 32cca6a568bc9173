// Holding a run against its rules.
#pragma once

#include "report/rules.hpp"
#include "report/side.hpp"

namespace shim::compare {

// The outcome for one figure, or for a side's trust.
struct Result {
  // "name: value unit", or empty if there is no value.
  std::string line() const;
  Json json() const;

  std::string name;
  const Rule* rule = nullptr;  // null for trust
  std::optional<double> value = {};
  std::optional<double> baseline = {};

  // The tighter of the rule's own limit and the one that follows from the baseline.
  std::optional<double> min = {};
  std::optional<double> max = {};
  Strings breaches = {};
  std::string note = {};
};

// Trust comes first, then the rules in their order. `baseline` is null if no rule needs one.
std::vector<Result> judge(const Rules& rules, const Side& run, const Side* baseline);

}  // namespace shim::compare
