// Tells the runs of a graph node apart in a trace that names no launches.
#pragma once

#include "device/work.hpp"

namespace trace_analyzer {

// Moves each later run of a task that holds repeats to a new task. `spans` are in order of start.
void separate_repeats(std::vector<WorkSpan>& spans, std::deque<Task>& tasks);

}  // namespace trace_analyzer
