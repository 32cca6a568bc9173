// Where the devices' time went, by operation.
#pragma once

#include "device/spread.hpp"
#include "device/work.hpp"

namespace trace_analyzer {

// How long a queue's commands stayed in one state.
struct Delays {
  void add(int64_t delay_ns);
  int64_t mean_ns() const;

  uint64_t count = 0;
  int64_t min_ns = INT64_MAX;
  int64_t max_ns = 0;
  long double sum_ns = 0;
};

// An operation on one kind of engine.
struct Operation {
  std::string_view name;
  std::string_view unit;
  bool is_simulated = false;
  uint64_t runs = 0;
  int64_t active_ns = 0;  // while any run was active
  // Of the runs' own active times.
  device::Spread times;
  Delays queued;
  Delays submitted;
};

class OperationTotals {
 public:
  // Takes all the spans of each task, in order of their starts.
  void add(const Task& task, const WorkSpan& span);

  // The most active first.
  std::vector<Operation> sorted() const;

 private:
  struct Totals {
    Operation operation;
    Coverage active;
    std::vector<int64_t> times_ns;
  };

  Totals& add_run(const Task& task, int64_t active_ns);

  std::unordered_map<std::pair<const char*, const char*>, Totals, TupleHash> totals_;
  std::unordered_map<uint32_t, std::pair<Totals*, uint64_t>> spans_to_come_;  // by task
};

// The most active first, without the warm-up.
std::vector<Operation> find_operations(const DeviceWork& work, uint64_t warm_up_runs);

void report_operations(const shim::Report& report, const DeviceWork& work, uint64_t warm_up_runs,
                       uint32_t flags = 0);

}  // namespace trace_analyzer
