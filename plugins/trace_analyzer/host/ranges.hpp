// How long the program's named ranges took, and in which calls.
#pragma once

#include <map>
#include <shim/saving.hpp>
#include <shim/support/caller_fold.hpp>

#include "host/breakdown.hpp"
#include "host/times.hpp"

namespace trace_analyzer {

class RangeTable {
 public:
  void add(const shim_event& event);
  void merge(RangeTable&& other);
  void report(const shim::Report& report, const std::string& sort) const;

 private:
  struct Row {
    const shim_name* name = nullptr;
    Times times;
    int64_t inside_ns = 0;
    Breakdown functions;
    uint64_t latest_call = 0;  // so that a range within itself counts it once
  };

  Row& row_of(const shim_name& range);

  Series series_;
  // The number of callers up to the innermost range that has only frames within it, or 0.
  shim::CallerFold<std::pair<size_t, size_t>> ranges_;  // after the number of all
  std::map<const shim_name*, Row> rows_;
  uint64_t call_serial_ = 0;

  SHIM_SAVED_EXCEPT((ranges_, call_serial_), series_, rows_);
};

}  // namespace trace_analyzer
