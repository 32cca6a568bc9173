// What each process took, and how it ended. It needs no events.
#pragma once

#include <shim/run.hpp>

namespace trace_analyzer {

void report_processes(const shim::Run& run);

}  // namespace trace_analyzer
