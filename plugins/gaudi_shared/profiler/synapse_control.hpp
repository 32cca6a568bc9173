// The host's part of synProfilerStart, Stop and GetTrace.
#pragma once

#include <synapse_api_types.h>

#include <map>
#include <mutex>
#include <optional>
#include <shim/writer.hpp>

namespace gaudi {

// Recorded when the program asks for the host trace as files.
constexpr const char* kRequestMark = "host trace requested";

class SynapseControl {
 public:
  // With `controls_recording` a stop also stops the recording; otherwise it only ends the trace.
  SynapseControl(shim::Host& host, bool controls_recording);

  void after_fork() { new (&mutex_) std::mutex(); }

 private:
  template <class Function, class Enter, class Exit>
  void around(Enter enter, Exit exit);
  const shim::Writer& writer();
  bool start(synDeviceId device, synTraceType type);
  bool stop(synDeviceId device, synTraceType type);

  shim::Host& host_;
  bool controls_recording_;
  std::mutex mutex_;
  std::optional<shim::Writer> writer_;
  std::map<synDeviceId, uint64_t> start_ticks_;  // each device may ask for a host trace of its own
  bool has_trace_ = false;
};

}  // namespace gaudi
