// The events of a run's captures, streamed from the files.
#pragma once

#include "capture/reader/crew.hpp"
#include "capture/reader/run_folder.hpp"
#include "capture/reader/stack_table.hpp"

namespace shim {

// A capture that cannot be read becomes a warning, or an Error if it is the only one. `cores` are
// for aligning the clocks of several hosts.
std::unique_ptr<EventSource> open_captures(const RunFolder& folder, RunFacts& facts,
                                           std::unique_ptr<Symbolizer> symbolizer = nullptr,
                                           Cores cores = {});

}  // namespace shim
