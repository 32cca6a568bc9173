// The steps from rows in the file's order to slices that nest. Each needs the one before it.
#pragma once

#include <shim/record.h>

#include "formats/imported/trace.hpp"

namespace shim::imported {

// As in captures. It also bounds the cost of a file whose slices never end.
constexpr size_t kDeepestStack = SHIM_MAX_DEPTH;

// The order of a lane's rows: of two that begin together, the longer is first.
inline bool comes_before(const Row& left, const Row& right) {
  return left.start_ns != right.start_ns ? left.start_ns < right.start_ns
                                         : left.end_ns() > right.end_ns();
}

// Stable, and quick for rows that are a few sorted runs, as those of most files are.
void sort_rows(std::span<Row> rows);

struct Pairing {
  uint64_t lone_begins = 0;  // which now last until the trace ends
  uint64_t lone_ends = 0;
};

// Makes slices of begins and ends, sorts the rows, and sets the trace's origin and end.
Pairing pair_and_sort(Trace& trace);

// Cuts each frame where a call that is no frame begins or ends within it and reaches out of it.
// So both nest, and both keep their times.
void cut_frames(Trace& trace);

// Gives each flow's points to their slices. Returns how many were of no use.
uint64_t bind_flows(Trace& trace);

// Moves the calls that do not nest to overlap lanes, and returns how many.
uint64_t separate_overlaps(Trace& trace);

// Gives those lanes their tracks, once the others have theirs.
void name_overlaps(Trace& trace, EventTables& tables);

}  // namespace shim::imported
