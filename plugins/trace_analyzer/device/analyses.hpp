// All that is said about devices.
#pragma once

#include "advice.hpp"
#include "device/scene.hpp"
#include "interface.hpp"
#include "nodes/outputs.hpp"
#include "sections.hpp"

namespace trace_analyzer {

class DeviceAnalyses {
 public:
  static bool is_wanted(const Setup& setup);

  explicit DeviceAnalyses(const Setup& setup);

  // Inline, since it runs for each of millions of calls.
  void add(const shim_event& event) {
    if ((event.track->flags & SHIM_TRACK_DEVICE) != 0 || device::HostCalls::wants(event)) {
      take(event);
    }
  }

  void merge(DeviceAnalyses&& other);
  void finish(Results& results);
  void report(const Results& results);

 private:
  void take(const shim_event& event);
  void report_sections(const shim::Report& report) const;

  bool follows_streams_;
  uint64_t warm_up_runs_;
  NodeOutputs nodes_;
  DeviceWork work_;
  device::HostCalls calls_;
  device::Commands commands_;
};

}  // namespace trace_analyzer
