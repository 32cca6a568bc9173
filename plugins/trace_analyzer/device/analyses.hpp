// All that is said about devices.
#pragma once

#include "advice.hpp"
#include "device/scene.hpp"
#include "nodes/outputs.hpp"
#include "sections.hpp"

namespace trace_analyzer {

class DeviceAnalyses {
 public:
  DeviceAnalyses(const shim::Host& host, const shim::Report& report);

  // Inline, since it runs for each of millions of calls.
  void add(const shim_event& event) {
    if ((event.track->flags & SHIM_TRACK_DEVICE) != 0 || device::HostCalls::wants(event)) {
      take(event);
    }
  }

  // After the last event.
  void finish(Advice& advice, const shim::Report& report);
  bool has_node_outputs() const { return nodes_.is_wanted(); }
  bool has_work() const { return !work_.spans().empty(); }
  void report(const shim::Run& run);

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
