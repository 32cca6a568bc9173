// What differs between two reports, by name.
#pragma once

#include <optional>

#include "report/amounts.hpp"

namespace shim::compare {

// A headline figure, such as the elapsed time. A side that does not have it has no value.
struct FigureChange {
  Json json() const;

  const char* key;
  const char* title;
  bool is_simulated;
  std::optional<double> before;
  std::optional<double> after;
};

// A function, range or device operation.
struct RowChange {
  struct Use {
    bool is_present = false;
    int64_t calls = 0;
    int64_t time_ns = 0;
  };

  int64_t change_ns() const { return after.time_ns - before.time_ns; }
  int64_t change_calls() const { return after.calls - before.calls; }

  // "added", "removed", "changed" or "same".
  std::string_view status() const;

  std::string name;
  std::string group;  // the API or unit
  bool is_simulated = false;
  Use before;
  Use after;
};

struct ChangeTable {
  Json json() const;

  const char* key;
  const char* title;
  const char* group_key;
  const char* count_key;
  std::vector<RowChange> rows;  // the largest change in time first
};

struct Changes {
  std::vector<FigureChange> figures;
  std::vector<ChangeTable> tables;
  Strings warnings;  // of what could not be compared
};

Changes find_changes(const Json& before, const Json& after);

// Nothing if it starts from zero.
std::optional<double> percent_of(double change, double before);

}  // namespace shim::compare
