#include "device/operations.hpp"

#include <cmath>

#include "device/pipeline.hpp"
#include "device/wording.hpp"
#include "tools/rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

void add_delays(const shim::Report& report, const char* key, const Delays& delays) {
  if (delays.count != 0) {
    report.object(key, [&] {
      report.add("min_ns", delays.min_ns);
      report.time({"mean_ns", key}, delays.mean_ns());
      report.add("max_ns", delays.max_ns);
    });
  }
}

}  // namespace

void Delays::add(int64_t delay_ns) {
  if (delay_ns >= 0) {
    ++count;
    min_ns = std::min(min_ns, delay_ns);
    max_ns = std::max(max_ns, delay_ns);
    sum_ns += static_cast<long double>(delay_ns);
  }
}

int64_t Delays::mean_ns() const { return std::llround(sum_ns / static_cast<long double>(count)); }

OperationTotals::Totals& OperationTotals::add_run(const Task& task, int64_t active_ns) {
  const char* name = task.operation_name();
  Totals& totals = totals_[{name, task.track->unit}];
  Operation& operation = totals.operation;
  operation.name = name;
  operation.unit = task.track->unit;
  operation.is_simulated |= shim::is_simulated(*task.track);
  ++operation.runs;
  operation.queued.add(task.queued_ns);
  operation.submitted.add(task.submitted_ns);
  totals.times_ns.push_back(active_ns);
  return totals;
}

void OperationTotals::add(const Task& task, const WorkSpan& span) {
  if (task.is_shared) {
    return add_run(task, span.time.length_ns()).active.add(span.time);
  }
  const auto [entry, is_new_run] = spans_to_come_.try_emplace(span.task);
  auto& [totals, to_come] = entry->second;
  if (is_new_run) {
    totals = &add_run(task, task.active.length_ns());
    to_come = task.active.count();
  }
  totals->active.add(span.time);
  if (--to_come == 0) {
    spans_to_come_.erase(entry);
  }
}

std::vector<Operation> OperationTotals::sorted() const {
  std::vector<Operation> operations;
  for (const auto& [key, totals] : totals_) {
    Operation& operation = operations.emplace_back(totals.operation);
    operation.active_ns = totals.active.length_ns();
    operation.times = device::Spread(totals.times_ns);
  }
  std::ranges::sort(operations, {}, [](const Operation& operation) {
    return std::tuple(-operation.active_ns, operation.name, operation.unit);
  });
  return operations;
}

std::vector<Operation> find_operations(const DeviceWork& work, uint64_t warm_up_runs) {
  OperationTotals totals;
  WarmUp warm_up(warm_up_runs);
  for (const WorkSpan& span : work.spans()) {
    if (const Task& task = work.tasks()[span.task]; !warm_up.cuts(task, span)) {
      totals.add(task, span);
    }
  }
  return totals.sorted();
}

void report_operations(const shim::Report& report, const DeviceWork& work, uint64_t warm_up_runs,
                       uint32_t flags) {
  report.table({"operations", "Operations", SHIM_SORTED | flags, "operations"},
               find_operations(work, warm_up_runs), [&](const Operation& operation) {
                 report.value({"name", "operation", SHIM_NAMES}, SHIM_UNIT_KERNEL, operation.name);
                 report.text({"unit", SHIM_QUALIFIES}, operation.unit);
                 report.flag({"simulated", SHIM_SIMULATED}, operation.is_simulated);
                 report.count({"runs", SHIM_COUNTS}, operation.runs);
                 report.time({"active_ns", SHIM_WEIGHS}, operation.active_ns);
                 operation.times.report(report, 0);
                 add_delays(report, "queued", operation.queued);
                 add_delays(report, "submitted", operation.submitted);
               });
}

}  // namespace trace_analyzer
