// The forms in which hotspots are told.
#pragma once

#include "advice.hpp"
#include "samples/hotspots.hpp"

namespace trace_analyzer::samples {

// If it is long, without its template arguments and parameters.
std::string short_function(std::string_view name);

// Its line, or else its address.
std::string name_of(const LoopRow& row);

// Returns the number of its lines.
size_t print_summary(const shim::Report& report, const Tally& tally, const Hotspots& hotspots,
                     size_t most_rows, bool is_crowded);
void print_all(const shim::Report& report, const Tally& tally, const Hotspots& hotspots,
               size_t most_rows);
void report_json(const shim::Report& report, const Tally& tally, const Hotspots& hotspots);
void advise(Advice& advice, const Hotspots& hotspots);

}  // namespace trace_analyzer::samples
