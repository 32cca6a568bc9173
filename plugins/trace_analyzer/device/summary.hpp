// Whether the devices were busy, and with what.
#pragma once

#include "device/operations.hpp"

namespace trace_analyzer {

// Adds its keys to the open JSON object.
void report_devices(const shim::Report& report, const DeviceWork& work,
                    std::span<const Operation> operations, size_t most_rows, uint64_t warm_up_runs);

}  // namespace trace_analyzer
