// What HostProfiler and HwTrace share in answering synProfilerStart, Stop and GetTrace.
//
// The library checks the arguments and returns synUnsupported. Each plugin that has a part in the
// call then changes that result as it exits, so they may stand in either order or alone.
#pragma once

#include <shim/api/synapse.h>

#include <shim/host.hpp>

namespace gaudi {

// Spans that are recorded at each stop. The latest ones say what a trace consists of.
constexpr const char* kHostTraceMark = "host trace";      // with kKeyDevice
constexpr const char* kDeviceTraceMark = "device trace";  // with its window
constexpr const char* kKeyDevice = "device";

inline bool includes_host(synTraceType type) { return type == synTraceHost || type == synTraceAll; }
inline bool includes_device(synTraceType type) {
  return type == synTraceDevice || type == synTraceAll;
}

inline std::string device_name(synDeviceId device) { return "accel" + std::to_string(device); }

// Whether neither the library nor another plugin has refused the call.
inline bool is_open_to_plugins(synStatus status) {
  return status == synUnsupported || status == synSuccess;
}

using GetTrace = shim::Call<shim::synapse::synProfilerGetTrace>;

// Whether the call asks for files. A plugin then marks them in its enter hook.
bool wants_files(const GetTrace& call);

// In an exit hook. Does nothing if another plugin has done it.
void answer(const shim::Host& host, GetTrace& call);

}  // namespace gaudi
