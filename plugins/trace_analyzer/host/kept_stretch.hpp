// Which of a run's figures are only of the end that a flight recorder has kept, and what caused a
// snapshot.
#pragma once

#include <shim/run.hpp>
#include <shim/saving.hpp>

namespace trace_analyzer {

// The time from which every process has all its events, or 0 if none has dropped any.
int64_t kept_from_ns(const shim_run& run);

class KeptStretch {
 public:
  void add(const shim_event& event);
  void merge(const KeptStretch& other);

  void note(const shim_run& run, int64_t end_ns, const shim::Report& report) const;
  void add_figures(const shim_run& run, const shim::Report& report) const;

 private:
  const char* snapshot_cause_ = nullptr;
  uint64_t dropped_events_ = 0;

  SHIM_SAVED(snapshot_cause_, dropped_events_);
};

}  // namespace trace_analyzer
