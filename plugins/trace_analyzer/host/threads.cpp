#include "host/threads.hpp"

#include <fmt/core.h>

#include "host/times.hpp"
#include "tools/rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {

void ThreadTable::add(const shim_event& event) {
  if (is_range(*event.name) || (event.kind == SHIM_KIND_COMPUTE && is_region(*event.name))) {
    return;
  }
  if (event.track != track_) {
    track_ = event.track;
    row_ = &rows_[{track_->process->index, track_->thread_id}];
    row_->track = track_;
  }
  const uint64_t calls = continues(event) ? 0 : shim::calls_in(event);
  const int64_t time_ns = time_in(event);
  row_->calls += calls;
  add_to(row_->total_ns, time_ns == 0 ? 0 : time_ns - (event.duration_ns - event.self_ns));
  if (programs_own_.is(event)) {
    row_->functions.add(*event.name, calls, share_of(event));
  }
}

void ThreadTable::report(const shim::Report& report) const {
  std::vector<const Row*> rows;
  int64_t sum_ns = 0;
  for (const auto& [key, row] : rows_) {
    rows.push_back(&row);
    add_to(sum_ns, row.total_ns);
  }
  report.table("threads", rows, [&](const Row* row) {
    report.name({"name", "thread"}, row->track->name);
    row->functions.report(report, row->total_ns);
    report.text({"host", SHIM_IF_VARIED}, row->track->process->host_name);
    add_rank_and_pid(report, *row->track->process, 0);
    report.id("tid", row->track->thread_id);
    report.count("calls", row->calls);
    report.time({"total_ns", "in calls", SHIM_WEIGHS}, row->total_ns);
  });
  if (rows.empty()) {
    report.note("no thread made a call", SHIM_IF_NAMED);
  } else if (rows.size() > 1) {
    report.note(fmt::format("{} threads spent {} in calls, {} each on average",
                            show_count(rows.size()), show_duration(sum_ns),
                            show_duration(sum_ns / std::ssize(rows))));
  }
}

}  // namespace trace_analyzer
