// All that is said about devices, and about the operators and steps that keep them busy.
#pragma once

#include <shim/saving.hpp>

#include "advice.hpp"
#include "device/scene.hpp"
#include "interface.hpp"
#include "nodes/outputs.hpp"
#include "sections.hpp"
#include "workload/workload.hpp"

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
    if (Workload::wants(event) && workload_) {
      workload_->add(event);
    }
  }

  void merge(DeviceAnalyses&& other);
  void settle(bool /*has_all*/) { calls_.end_process(); }
  Contents contents() const {
    return {follows_streams_, work_.keeps_graph_data(), workload_.has_value(),
            workload_ && workload_->wants_memory()};
  }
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
  std::optional<Workload> workload_;

  SHIM_SAVED_EXCEPT((follows_streams_, warm_up_runs_), nodes_, work_, calls_, commands_, workload_);
};

}  // namespace trace_analyzer
