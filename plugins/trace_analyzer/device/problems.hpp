// The commands of device queues that are missing from the figures.
#pragma once

#include <map>
#include <shim/run.hpp>
#include <shim/saving.hpp>

namespace trace_analyzer {

class CommandProblems {
 public:
  void add(const shim_event& event);
  void merge(CommandProblems&& other);

  uint64_t unfinished() const;

  // Both say nothing for a run without queues.
  void note(const shim::Report& report) const;
  void add_figures(const shim::Report& report) const;

 private:
  struct Pending {
    int64_t time_ns = INT64_MIN;
    uint64_t count = 0;
  };

  std::map<const shim_track*, Pending> pending_;  // the latest of each queue
  uint64_t failed_ = 0;
  uint64_t without_times_ = 0;
  uint64_t without_delays_ = 0;

  SHIM_SAVED(pending_, failed_, without_times_, without_delays_);
};

}  // namespace trace_analyzer
