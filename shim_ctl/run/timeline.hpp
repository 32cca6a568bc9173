// The timeline that a run gets unasked.
#pragma once

#include "capture/reader/run_reader.hpp"

namespace shim::ctl {

// Writes it into the run's folder and tells where it is, or else tells how to export it.
void store_timeline(RunReader& run, const Json& general);

}  // namespace shim::ctl
