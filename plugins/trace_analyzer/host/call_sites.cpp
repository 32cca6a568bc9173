#include "host/call_sites.hpp"

#include "tools/frames.hpp"
#include "tools/json_rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {

void CallSiteTable::add(const shim_event& call) {
  Row*& row = by_name_and_stack_[{call.name->index, call.stack->index}];
  if (row == nullptr) {
    const shim_frame& site = own_frame(*call.stack);
    row = &rows_[{call.name->index, site.function, site.file, site.line}];
    row->name = call.name;
    row->site = &site;
  }
  row->times.add(call, (call.flags & SHIM_EVENT_RECURSIVE) != 0);
}

void CallSiteTable::report(const shim::Report& report, const std::string& sort,
                           size_t most_rows) const {
  const std::vector<const Row*> rows = sorted_rows(rows_, sort);
  const size_t shown = rows_to_show(rows.size(), most_rows);
  std::vector<Cells> table{{"function", "called by", "at", "calls", "total"}};
  for (const Row* row : std::span(rows).first(shown)) {
    table.push_back({shortened(row->name->name), shortened(row->site->function),
                     show_place(*row->site), show_count(row->times.calls()),
                     show_duration(row->times.total_ns())});
  }
  report.line("");
  print_table(report, table, 3);
  print_rest(report, rows.size() - shown);
  add_rows(report, "call_sites", rows, [&](const Row* row) {
    report.add("api", row->name->api);
    report.add("name", row->name->name);
    report.add("caller", row->site->function);
    report.add("file", row->site->file);
    report.add("line", row->site->line);
    row->times.report_json(report);
  });
}

}  // namespace trace_analyzer
