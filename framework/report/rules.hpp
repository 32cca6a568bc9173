// A rules file, as schemes/schemas/rules.schema.json describes it.
#pragma once

#include <optional>

#include "config/problems.hpp"
#include "report/metric.hpp"

namespace shim::compare {

struct Rule {
  bool needs_baseline() const { return max_increase || max_decrease; }

  // What its line of output begins with, unless it has a line for each row.
  std::string title() const;

  Place place;
  Metric metric;
  Unit unit = unit_of("");
  std::string name;
  bool sums = false;
  bool must_be_absent = false;
  std::optional<double> fallback;  // the value if no row matches
  std::optional<double> min;
  std::optional<double> max;
  std::optional<Tolerance> max_increase;
  std::optional<Tolerance> max_decrease;
};

struct Rules {
  std::vector<Rule> rules;
  Path baseline;  // empty if no rule needs one
  int64_t allowed_lost_events = 0;
  Strings allowed_warnings;  // globs, as are the next two
  Strings allowed_signals{};
  Strings allowed_unseen{};
  Json layout{};
};

// `baseline` overrides the file's, unless it is empty. Throws an Error with every problem.
// While `layout` is null, a metric whose key names no unit may take an amount in any.
Rules read_rules(const Path& path, const Path& baseline, Json layout = Json::Array());

}  // namespace shim::compare
