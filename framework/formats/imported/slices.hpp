// The steps from rows in the file's order to slices that nest. Each needs the one before it.
#pragma once

#include "formats/imported/trace.hpp"

namespace shim::imported {

struct Pairing {
  uint64_t lone_begins = 0;  // which now last until the trace ends
  uint64_t lone_ends = 0;
};

// Makes slices of begins and ends, sorts the rows, and sets the trace's origin.
Pairing pair_and_sort(Trace& trace);

// Gives each flow's points to their slices. Returns how many were of no use.
uint64_t bind_flows(Trace& trace);

// Moves the calls that do not nest to further lanes, and returns how many. Lanes must have tracks.
uint64_t separate_overlaps(Trace& trace, EventTables& tables);

}  // namespace shim::imported
