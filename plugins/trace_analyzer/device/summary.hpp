// Whether the devices were busy, and with what.
#pragma once

#include "device/work.hpp"

namespace trace_analyzer {

// Says nothing if there was no work.
void report_devices(const shim::Report& report, const DeviceWork& work, size_t most_rows,
                    uint64_t warm_up_runs);

}  // namespace trace_analyzer
