// How a device, or a set of them, spent its time.
#pragma once

#include "device/kinds.hpp"
#include "device/work.hpp"

namespace trace_analyzer {

class Activity {
 public:
  // In order of their starts.
  void add(const WorkSpan& span, int64_t window);

  uint64_t events() const { return all_.count(); }
  uint64_t simulated_events() const { return simulated_events_; }
  int64_t span_ns() const { return all_.extent().length_ns(); }
  int64_t busy_ns() const { return all_.length_ns(); }
  int64_t idle_ns() const { return span_ns() - busy_ns(); }
  int64_t compute_ns() const { return compute_.length_ns(); }
  size_t windows() const { return windows_.size(); }

  const device::Kinds& kinds() const { return kinds_; }

  // The part of the span that lies within a trace window.
  int64_t observed_ns() const;

  // Work that can hide behind computing.
  struct Transfer {
    int64_t active_ns;
    int64_t overlap_ns;
  };
  Transfer copy() const { return measure(copy_); }
  Transfer communication() const { return measure(communication_); }

  // The figures of a section, or the cells of a row.
  void report(const shim::Report& report, bool is_row) const;

 private:
  struct TransferCoverage {
    Coverage alone;
    Coverage with_compute;
  };

  Transfer measure(const TransferCoverage& transfer) const;

  Coverage all_;
  Coverage compute_;
  device::Kinds kinds_;
  TransferCoverage copy_;
  TransferCoverage communication_;
  std::map<std::pair<const shim_process*, int64_t>, Coverage> windows_;
  uint64_t simulated_events_ = 0;
};

}  // namespace trace_analyzer
