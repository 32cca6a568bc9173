// The figures that a metric stands for in one report.
#pragma once

#include "report/metric.hpp"

namespace shim::compare {

struct Figure {
  std::string path;      // the metric, with each glob replaced by a row's name
  std::string rows;      // only those names, in brackets
  std::string identity;  // the same for the same figure in another report
  double value = 0;
};

struct Lookup {
  std::vector<Figure> figures;

  // Why there are none.
  std::string problem;
  std::string nearest;  // as suggestion() gives it

  // The path is sound, but its last brackets pick no row.
  bool lacks_only_rows = false;
};

// A list gives the number of its rows, and a boolean 0 or 1.
Lookup look_up(const Metric& metric, const Json& report, const Json& layout = {});

}  // namespace shim::compare
