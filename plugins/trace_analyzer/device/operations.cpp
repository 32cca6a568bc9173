#include "device/operations.hpp"

#include <cmath>

#include "device/pipeline.hpp"
#include "device/wording.hpp"
#include "tools/json_rows.hpp"
#include "tools/text_table.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

std::string show_mean(const Delays& delays) {
  return delays.count == 0 ? "" : show_duration(delays.mean_ns());
}

void add_delays(const shim::Report& report, const char* key, const Delays& delays) {
  if (delays.count != 0) {
    report.object(key, [&] {
      report.add("min_ns", delays.min_ns);
      report.add("mean_ns", delays.mean_ns());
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

void OperationTotals::add(const Task& task, const WorkSpan& span) {
  const auto [entry, is_new_run] = spans_to_come_.try_emplace(span.task);
  auto& [totals, to_come] = entry->second;
  if (is_new_run) {
    const char* name = task.operation_name();
    totals = &totals_[{name, task.track->unit}];
    to_come = task.active.count();
    Operation& operation = totals->operation;
    operation.name = name;
    operation.unit = task.track->unit;
    operation.is_simulated |= shim::is_simulated(*task.track);
    ++operation.runs;
    operation.queued.add(task.queued_ns);
    operation.submitted.add(task.submitted_ns);
    totals->times_ns.push_back(task.active.length_ns());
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

void print_operations(const shim::Report& report, std::span<const Operation> operations,
                      size_t most_rows) {
  if (operations.empty()) {
    return;
  }
  const auto shown = first_rows(operations, most_rows);
  const bool are_all_simulated = std::ranges::all_of(shown, &Operation::is_simulated);
  std::vector<Cells> table{{are_all_simulated ? "operation (simulated)" : "operation", "unit",
                            "runs", "active", "min", "mean", "max", "queued", "submitted", ""}};
  for (const Operation& operation : shown) {
    table.push_back({device::show_kernel(operation.name), shortened(operation.unit),
                     show_count(operation.runs), show_duration(operation.active_ns),
                     show_duration(operation.times.min_ns), show_duration(operation.times.mean_ns),
                     show_duration(operation.times.max_ns), show_mean(operation.queued),
                     show_mean(operation.submitted),
                     operation.is_simulated && !are_all_simulated ? "simulated" : ""});
  }
  print_table(report, table);
  print_rest(report, operations.size() - shown.size());
}

void print_percentiles(const shim::Report& report, std::span<const Operation> operations,
                       size_t most_rows) {
  std::vector<Cells> table{{"operation", "unit", "runs", "p50", "p90", "p99", "max"}};
  for (const Operation& operation : first_rows(operations, most_rows)) {
    const device::Spread& times = operation.times;
    table.push_back({device::show_kernel(operation.name), shortened(operation.unit),
                     show_count(operation.runs), show_duration(times.p50_ns),
                     show_duration(times.p90_ns), show_duration(times.p99_ns),
                     show_duration(times.max_ns)});
  }
  print_rows(report, table, operations.size(), 2);
}

void add_operations(const shim::Report& report, std::span<const Operation> operations) {
  add_rows(report, "operations", operations, [&](const Operation& operation) {
    report.add("name", operation.name);
    report.add("unit", operation.unit);
    report.add("simulated", operation.is_simulated);
    report.add("runs", operation.runs);
    report.add("active_ns", operation.active_ns);
    operation.times.report_json(report);
    add_delays(report, "queued", operation.queued);
    add_delays(report, "submitted", operation.submitted);
  });
}

}  // namespace trace_analyzer
