#include "host/ranges.hpp"

#include <utility>

#include "tools/rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {

RangeTable::Row& RangeTable::row_of(const shim_name& range) {
  const shim_name& name = series_.of(range);
  Row& row = rows_[&name];
  row.name = &name;
  return row;
}

void RangeTable::add(const shim_event& event) {
  ranges_.of(event, {}, [](std::pair<size_t, size_t> around, const shim_caller& caller) {
    const size_t count = around.first + 1;
    return std::pair(count, is_range(*caller.name)   ? count
                            : is_frame(*caller.name) ? around.second
                                                     : 0);
  });
  if (is_range(*event.name)) {
    row_of(*event.name).times.add(event, (event.flags & SHIM_EVENT_RECURSIVE) != 0);
    return;
  }
  // Past another call, the time is that call's.
  ++call_serial_;
  const std::span callers = shim::callers_of(event);
  for (size_t count = callers.size(); count != 0 && (count = ranges_.at(count - 1).second) != 0;) {
    Row& row = row_of(*callers[--count].name);
    if (std::exchange(row.latest_call, call_serial_) != call_serial_) {
      add_to(row.inside_ns, share_of(event));
      row.functions.add(*event.name, 1, share_of(event));
    }
  }
}

void RangeTable::merge(RangeTable&& other) {
  for (const auto& [name, theirs] : other.rows_) {
    Row& row = row_of(series_.adopt(*theirs.name, other.series_));
    row.times.merge(theirs.times);
    add_to(row.inside_ns, theirs.inside_ns);
    row.functions.merge(theirs.functions);
  }
}

void RangeTable::report(const shim::Report& report, const std::string& sort) const {
  if (rows_.empty()) {
    report.note(
        "no named ranges; a program marks them with <shim/annotate.h>, NVTX, ROCTX or Kokkos",
        SHIM_IF_NAMED);
  }
  report.table({"ranges", SHIM_SORTED}, sorted_rows(rows_, sort), [&](const Row* row) {
    report.name({"name", "range"}, row->name->name);
    row->functions.report(report, std::max(row->times.total_ns(), row->inside_ns));
    row->times.report(report);
    report.time({"inside_ns", "in calls", SHIM_OPTIONAL}, row->inside_ns);
    row->times.report_spread(report);
  });
}

}  // namespace trace_analyzer
