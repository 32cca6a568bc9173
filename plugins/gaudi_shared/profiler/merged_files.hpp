// The Gaudi profiler's merged files: host calls with the device traces, beside the run's folder.
#pragma once

#include <shim/run.hpp>

namespace gaudi {

// In the process stage's set-up.
void announce_merged_files(const shim::Host& host);

void request_merged_files(const shim::Host& host, const shim::Run& run);

}  // namespace gaudi
