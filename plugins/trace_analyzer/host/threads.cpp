#include "host/threads.hpp"

#include <fmt/core.h>

#include "host/times.hpp"
#include "tools/json_rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {

void ThreadTable::add(const shim_event& event) {
  if (is_range(*event.name) || (event.kind == SHIM_KIND_COMPUTE && is_openmp(*event.name))) {
    return;
  }
  if (event.track != track_) {
    track_ = event.track;
    row_ = &rows_[{track_->process->index, track_->thread_id}];
    row_->track = track_;
  }
  const uint64_t calls = shim::calls_in(event);
  const int64_t time_ns = time_in(event);
  row_->calls += calls;
  add_to(row_->total_ns, time_ns == 0 ? 0 : time_ns - (event.duration_ns - event.self_ns));
  if (is_programs_own(event)) {
    row_->functions.add(*event.name, calls, time_ns);
  }
}

void ThreadTable::print(const shim::Report& report, std::span<const Row*> rows, size_t most_rows) {
  report.line("");
  if (rows.empty()) {
    report.line("no thread made a call");
    return;
  }
  const size_t shown = rows_to_show(rows.size(), most_rows);
  std::vector<Cells> table{{"thread", "mostly in", "rank", "pid", "tid", "calls", "in calls"}};
  for (const Row* row : rows.first(shown)) {
    const shim_process& process = *row->track->process;
    table.push_back({shortened(row->track->name), row->functions.describe(row->total_ns),
                     process.rank >= 0 ? std::to_string(process.rank) : "",
                     std::to_string(process.pid), std::to_string(row->track->thread_id),
                     show_count(row->calls), show_duration(row->total_ns)});
  }
  print_table(report, table);
  print_rest(report, rows.size() - shown);
  int64_t sum_ns = 0;
  for (const Row* row : rows) {
    add_to(sum_ns, row->total_ns);
  }
  if (rows.size() > 1) {
    report.line(fmt::format("{} threads spent {} in calls, {} each on average",
                            show_count(rows.size()), show_duration(sum_ns),
                            show_duration(sum_ns / std::ssize(rows))));
  }
}

void ThreadTable::report(const shim::Report& report, size_t most_rows) const {
  std::vector<const Row*> rows;
  for (const auto& [key, row] : rows_) {
    rows.push_back(&row);
  }
  std::ranges::stable_sort(rows, std::greater(), &Row::total_ns);
  print(report, rows, most_rows);
  add_rows(report, "threads", rows, [&](const Row* row) {
    const shim_process& process = *row->track->process;
    report.add("host", process.host_name);
    report.add("pid", process.pid);
    if (process.rank >= 0) {
      report.add("rank", process.rank);
    }
    report.add("tid", row->track->thread_id);
    report.add("name", row->track->name);
    report.add("calls", row->calls);
    report.add("total_ns", row->total_ns);
    row->functions.report_json(report);
  });
}

}  // namespace trace_analyzer
