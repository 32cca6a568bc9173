// The timeline's data, as `TimelineData` in web/report/types.ts describes it.
#pragma once

#include "trace/run_reader.hpp"

namespace shim::ctl {

// Reads the run once. Null if it has no timed event.
Json timeline_data(RunReader& run);

}  // namespace shim::ctl
