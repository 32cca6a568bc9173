// The forms in which hotspots are told.
#pragma once

#include "advice.hpp"
#include "samples/hotspots.hpp"

namespace trace_analyzer::samples {

// Its line, or else its address.
std::string name_of(const LoopRow& row);

void note_sampling(const shim::Report& report, const Tally& tally, const Hotspots& hotspots);
void note_counters(const shim::Report& report, const Tally& tally, const Hotspots& hotspots,
                   uint32_t flags);

// Adds to the open section and object.
void add_hotspots(const shim::Report& report, const Tally& tally, const Hotspots& hotspots,
                  bool is_crowded);

void add_flame_graph(const shim::Report& report, const char* title,
                     const std::vector<PathRow>& rows);

void advise(Advice& advice, const Hotspots& hotspots, int64_t run_ns);

}  // namespace trace_analyzer::samples
