// Picking rows from a list of the report, and telling them apart.
#pragma once

#include "report/metric.hpp"

namespace shim::compare {

struct Row {
  const Json* value;
  std::string name;

  // The same for the same row in another run's report.
  std::string identity;

  // Brackets that pick only this row. Empty if the step's own are enough.
  std::string brackets;
};

// In the order of their names, which does not change with the times. Throws an Error if a selector
// has a key that no row has. `table` is the list's layout, or null.
std::vector<Row> pick_rows(const Json& list, const Json& table, const Metric::Step& step);

// "; did you mean 'x'?" for a step that picked nothing, or nothing if no name is near.
std::string nearest_row(const Json& list, const Json& table, const Metric::Step& step);

}  // namespace shim::compare
