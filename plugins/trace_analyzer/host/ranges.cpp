#include "host/ranges.hpp"

#include <utility>

#include "tools/json_rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {

RangeTable::Row& RangeTable::row_of(const shim_name& range) {
  const shim_name& name = series_.of(range);
  Row& row = rows_[name.index];
  row.name = &name;
  return row;
}

void RangeTable::add(const shim_event& event) {
  if (is_range(*event.name)) {
    row_of(*event.name).times.add(event, (event.flags & SHIM_EVENT_RECURSIVE) != 0);
    return;
  }
  // Past another call, the time is that call's.
  ++call_serial_;
  const std::span callers = shim::callers_of(event);
  for (auto caller = callers.rbegin(); caller != callers.rend() && is_range(*caller->name);
       ++caller) {
    Row& row = row_of(*caller->name);
    if (std::exchange(row.latest_call, call_serial_) != call_serial_) {
      add_to(row.inside_ns, time_in(event));
      row.functions.add(*event.name, 1, time_in(event));
    }
  }
}

void RangeTable::report(const shim::Report& report, const std::string& sort,
                        size_t most_rows) const {
  const std::vector<const Row*> rows = sorted_rows(rows_, sort);
  const size_t shown = rows_to_show(rows.size(), most_rows);
  std::vector<Cells> table{{"range", "mostly in"}};
  Times::add_headings(table.front());
  table.front().emplace_back("in calls");
  for (const Row* row : std::span(rows).first(shown)) {
    Cells& cells = table.emplace_back(
        Cells{shortened(row->name->name),
              row->functions.describe(std::max(row->times.total_ns(), row->inside_ns))});
    row->times.add_cells(cells);
    cells.push_back(row->inside_ns != 0 ? show_duration(row->inside_ns) : "");
  }
  report.line("");
  if (rows.empty()) {
    report.line("no named ranges; a program marks them with <shim/annotate.h>, NVTX or Kokkos");
  } else {
    print_table(report, table);
    print_rest(report, rows.size() - shown);
  }
  add_rows(report, "ranges", rows, [&](const Row* row) {
    report.add("name", row->name->name);
    row->times.report_json(report);
    report.add("inside_ns", row->inside_ns);
    row->times.report_spread(report);
    row->functions.report_json(report);
  });
}

}  // namespace trace_analyzer
