// How far a run's figures can be trusted.
#pragma once

#include <shim/run.hpp>

#include "device/problems.hpp"

namespace trace_analyzer {

class Trust {
 public:
  void add(const shim_event& event) {
    if (event.type == SHIM_EVENT_CALL && (event.flags & SHIM_EVENT_UNFINISHED) == 0) {
      calls_ += 1 + event.repeat_count;
    } else {
      add_unusual(event);
    }
  }

  void report(const shim::Run& run) const;

 private:
  void add_unusual(const shim_event& event);
  std::string describe_recorded() const;
  void report_text(const shim_run& run, const shim::Report& report) const;
  void report_json(const shim_run& run, const shim::Report& report) const;

  struct Unfinished {
    const shim_name* name;
    const shim_track* track;
    std::string file;
    std::optional<int64_t> start_ns;  // totals do not know it
    int64_t open_ns;
  };

  uint64_t calls_ = 0;
  uint64_t unfinished_calls_ = 0;
  bool has_device_ = false;
  uint64_t device_events_ = 0;  // of work, and not the counters and marks beside it
  uint64_t simulated_events_ = 0;
  CommandProblems commands_;
  std::vector<Unfinished> unfinished_;  // the first few
};

}  // namespace trace_analyzer
