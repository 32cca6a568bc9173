#include <fmt/format.h>

#include "device/path.hpp"
#include "device/reports.hpp"
#include "device/wording.hpp"
#include "tools/json_rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer::device {
namespace {

constexpr std::array<const char*, Path::kCauses> kPathNames{
    "host",       "launch delay", "compute", "copy",      "communication",
    "other work", "kernel wait",  "unknown", "unobserved"};
constexpr std::array<const char*, Path::kCauses> kPathKeys{
    "host_ns",       "launch_delay_ns", "compute_ns", "copy_ns",      "communication_ns",
    "other_work_ns", "kernel_wait_ns",  "unknown_ns", "unobserved_ns"};

using Row = std::pair<Path::Label, Path::Share>;

void print(const shim::Report& report, const Scene& scene, const Path& path,
           std::span<const Row> rows, size_t most_rows) {
  const int64_t length_ns = path.time.length_ns() - path.sync_ns;
  print_title(report, scene, "critical path",
              fmt::format("{}, from {} to the end of {} at {}", show_duration(length_ns),
                          show_moment(path.time.start_ns), show_stream(scene, *path.last_stream),
                          show_moment(path.time.end_ns)));
  const std::vector<int64_t> causes_ns(path.causes_ns.begin(), path.causes_ns.end());
  for (const uint32_t cause : order_by(causes_ns, std::negate())) {
    if (causes_ns[cause] != 0) {
      report.line(fmt::format("  {:<13} {:>8} {:>7}", kPathNames.at(cause),
                              show_duration(causes_ns[cause]),
                              show_percent(causes_ns[cause], length_ns)));
    }
  }
  if (path.sync_edges != 0) {
    report.line(fmt::format("  not counted: {} from the end of work to the return of {}",
                            show_duration(path.sync_ns),
                            count_of(path.sync_edges, "blocking call", "blocking calls")));
  }
  std::vector<Cells> table{{"on the path", "cause", "times", "time", "share"}};
  for (const auto& [label, share] : first_rows(rows, most_rows)) {
    table.push_back({(label.is_before ? "before " : "") + show_kernel(label.name),
                     kPathNames.at(label.cause), show_count(share.count),
                     show_duration(share.time_ns), show_percent(share.time_ns, length_ns)});
  }
  print_rows(report, table, rows.size(), 2);
}

void add_path(const shim::Report& report, const Path& path, std::span<const Row> rows) {
  add_stream(report, *path.last_stream);
  report.add("start_ns", path.time.start_ns);
  report.add("end_ns", path.time.end_ns);
  report.add("length_ns", path.time.length_ns() - path.sync_ns);
  for (size_t cause = 0; cause < Path::kCauses; ++cause) {
    report.add(kPathKeys.at(cause), path.causes_ns.at(cause));
  }
  report.add("sync_edges", path.sync_edges);
  report.add("sync_ns", path.sync_ns);
  report.add("inferred_edges", path.inferred_edges);
  add_rows(report, "names", rows, [&](const Row& row) {
    report.add("name", std::string(row.first.is_before ? "before " : "") + row.first.name);
    report.add("cause", kPathNames.at(row.first.cause));
    report.add("count", row.second.count);
    report.add("time_ns", row.second.time_ns);
  });
}

}  // namespace

void report_critical_path(const shim::Report& report, const Scene& scene, size_t most_rows) {
  if (!scene.commands.has_calls()) {
    print_title(report, scene, "critical path", explain_no_calls(scene));
    return;
  }
  const Path path = find_critical_path(scene);
  std::vector<Row> rows(path.shares.begin(), path.shares.end());
  std::ranges::sort(rows, {}, [](const Row& row) {
    return std::tuple(-row.second.time_ns, row.first.cause, std::string_view(row.first.name));
  });
  print(report, scene, path, rows, most_rows);
  report.object("critical_path", [&] { add_path(report, path, rows); });
}

}  // namespace trace_analyzer::device
