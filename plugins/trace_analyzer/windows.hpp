// A run's windows, in the report and in the timeline.
#pragma once

#include <shim/run.hpp>

namespace trace_analyzer {

constexpr const char* kWindowLane = "Recorded windows";

// In the open section.
void note_windows(const shim_run& run, const shim::Report& report);

// In the open object.
void add_window_table(const shim_run& run, const shim::Report& report);

// As spans on a lane of the first process.
void draw_windows(const shim::Run& run);

}  // namespace trace_analyzer
