// What HostProfiler tells HwTrace in the process stage, so that no trace is left out of every file.
#pragma once

#include <cstdint>

namespace gaudi {

constexpr const char* kMergedOutputExtension = "shim.gaudi_merged_output/1";

struct MergedOutput {
  uint32_t size;
  bool holds_device_traces;
};

}  // namespace gaudi
