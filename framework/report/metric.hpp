// A path into the report, such as functions[MPI_*].p99_ns.
#pragma once

#include "report/amounts.hpp"

namespace shim::compare {

struct Metric {
  // What stands in one pair of brackets.
  struct Selector {
    std::string key;    // empty for the row's name
    std::string glob;   // for fnmatch
    std::string plain;  // without escapes
    bool is_negated = false;
    bool is_wild = false;
  };

  struct Step {
    std::string key;
    std::vector<Selector> selectors;
    std::string brackets;  // the selectors as written
  };

  // Throws an Error with the cause.
  static Metric parse(const std::string& text);

  bool ends_in_rows() const { return !steps.back().selectors.empty(); }
  bool picks_rows() const;
  // Those of its first steps, as in "mpi.jobs.ranks".
  std::string keys(size_t step_count = SIZE_MAX) const;
  Unit unit(const Json& layout) const;

  std::string text;
  std::vector<Step> steps;
};

}  // namespace shim::compare
