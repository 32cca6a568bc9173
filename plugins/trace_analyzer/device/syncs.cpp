#include "device/reports.hpp"
#include "device/wording.hpp"
#include "tools/json_rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer::device {

void report_syncs(const shim::Report& report, const Scene& scene, size_t most_rows) {
  const std::vector<SyncTotals> rows = scene.calls.sync_totals();
  std::vector<Cells> table{{"blocking call", "calls", "total", "max"}};
  for (const SyncTotals& row : first_rows(rows, most_rows)) {
    table.push_back({shortened(row.name->name), show_count(row.calls), show_duration(row.total_ns),
                     show_duration(row.max_ns)});
  }
  print_rows(report, table, rows.size());
  add_rows(report, "syncs", rows, [&](const SyncTotals& row) {
    report.add("api", row.name->api);
    report.add("name", row.name->name);
    report.add("calls", row.calls);
    report.add("total_ns", row.total_ns);
    report.add("max_ns", row.max_ns);
  });
}

}  // namespace trace_analyzer::device
