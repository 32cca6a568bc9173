// How long each thread spent in calls, and in which.
#pragma once

#include <map>
#include <shim/saving.hpp>

#include "host/breakdown.hpp"
#include "host/times.hpp"

namespace trace_analyzer {

class ThreadTable {
 public:
  void add(const shim_event& event);
  void merge(ThreadTable&& other) { rows_.merge(other.rows_); }
  void report(const shim::Report& report) const;

 private:
  struct Row {
    const shim_track* track = nullptr;
    uint64_t calls = 0;
    int64_t total_ns = 0;
    Breakdown functions;
  };

  std::map<std::pair<uint32_t, uint32_t>, Row> rows_;  // by process and thread
  const shim_track* track_ = nullptr;
  Row* row_ = nullptr;
  ProgramsOwn programs_own_;

  SHIM_SAVED_EXCEPT((track_, row_, programs_own_), rows_);
};

}  // namespace trace_analyzer
