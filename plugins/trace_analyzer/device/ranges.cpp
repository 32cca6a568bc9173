#include "device/reports.hpp"
#include "device/spread.hpp"
#include "device/wording.hpp"
#include "tools/json_rows.hpp"
#include "tools/sums.hpp"
#include "tools/units.hpp"

namespace trace_analyzer::device {
namespace {

struct Range {
  std::string_view name;
  Coverage active;
  int64_t total_ns = 0;
  std::vector<int64_t> runs_ns;
  Spread runs;
};

std::vector<Range> measure_ranges(const Scene& scene) {
  const std::vector<RangeRun>& runs = scene.calls.range_runs();
  std::vector<Coverage> of_runs(runs.size());
  std::unordered_map<const char*, Range> by_name;
  for (const Command& command : scene.commands.all()) {
    const HostCall* call = scene.call_of(command);
    for (uint32_t run = call != nullptr ? call->range_run : kNone; run != kNone;
         run = runs[run].parent) {
      of_runs[run].add(command.time);
      Range& range = by_name[runs[run].name];
      range.active.add(command.time);
      add_capped(range.total_ns, command.time.length_ns());
    }
  }
  for (size_t run = 0; run < runs.size(); ++run) {
    if (of_runs[run].count() != 0) {
      by_name[runs[run].name].runs_ns.push_back(of_runs[run].length_ns());
    }
  }
  std::vector<Range> ranges;
  for (auto& [name, range] : by_name) {
    range.name = name;
    range.runs = Spread(std::exchange(range.runs_ns, {}));
    ranges.push_back(std::move(range));
  }
  std::ranges::sort(ranges, {}, [](const Range& range) {
    return std::pair(-range.active.length_ns(), range.name);
  });
  return ranges;
}

}  // namespace

void report_ranges(const shim::Report& report, const Scene& scene, size_t most_rows) {
  if (!scene.commands.has_calls()) {
    print_title(report, scene, "device time by range", explain_no_calls(scene));
  }
  const std::vector<Range> ranges = measure_ranges(scene);
  std::vector<Cells> table{
      {scene.is_simulated() ? "device time by range (simulated)" : "device time by range", "runs",
       "launches", "active", "p50", "p90", "p99", "max"}};
  for (const Range& range : first_rows(ranges, most_rows)) {
    table.push_back({shortened(range.name), show_count(range.runs.count),
                     show_count(range.active.count()), show_duration(range.active.length_ns()),
                     show_duration(range.runs.p50_ns), show_duration(range.runs.p90_ns),
                     show_duration(range.runs.p99_ns), show_duration(range.runs.max_ns)});
  }
  print_rows(report, table, ranges.size());
  add_rows(report, "ranges", ranges, [&](const Range& range) {
    report.add("name", range.name);
    report.add("runs", range.runs.count);
    report.add("launches", range.active.count());
    report.add("active_ns", range.active.length_ns());
    report.add("total_ns", range.total_ns);
    range.runs.report_json(report);
  });
}

}  // namespace trace_analyzer::device
