// The columns of the per-node table: the Gaudi analyzer's 53, and then Shim's.
#pragma once

#include <variant>

#include "nodes/table.hpp"

namespace trace_analyzer {

// Every fraction in the table has three decimals, so nanoseconds are exact as microseconds.
struct Thousandths {
  int64_t count;

  double value() const { return static_cast<double>(count) / 1000; }
  // With the vendor's six decimals.
  std::string text() const;
};

// The first alternative stands for a value that is not known.
using Cell = std::variant<std::monostate, int64_t, Thousandths, std::string>;

struct NodeFacts;

struct NodeColumn {
  const char* heading;
  const char* missing;  // what the vendor's CSV has where its analyzer knows nothing
  Cell (*read)(const NodeFacts& facts);
};

std::span<const NodeColumn> node_columns();

// One for each column. `origin_ns` is added to the start and the end.
std::vector<Cell> cells_of(const NodeRow& row, int64_t origin_ns);

}  // namespace trace_analyzer
