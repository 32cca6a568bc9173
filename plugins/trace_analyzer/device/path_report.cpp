#include <fmt/format.h>

#include "device/path.hpp"
#include "device/reports.hpp"
#include "device/wording.hpp"
#include "tools/rows.hpp"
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

void add_path(const shim::Report& report, const Scene& scene, const Path& path,
              std::span<const Row> rows) {
  const int64_t length_ns = path.time.length_ns() - path.sync_ns;
  note_title(report, scene, "critical path",
             fmt::format("{}, from {} to the end of {} at {}", show_duration(length_ns),
                         show_moment(path.time.start_ns), show_stream(scene, *path.last_stream),
                         show_moment(path.time.end_ns)));
  add_stream(report, *path.last_stream, SHIM_DETAIL);
  report.add("start_ns", path.time.start_ns);
  report.add("end_ns", path.time.end_ns);
  report.add("length_ns", length_ns);
  const std::vector<int64_t> causes_ns(path.causes_ns.begin(), path.causes_ns.end());
  for (const uint32_t cause : order_by(causes_ns, std::negate())) {
    report.time({kPathKeys.at(cause), kPathNames.at(cause), SHIM_PART | SHIM_OPTIONAL},
                causes_ns[cause]);
  }
  report.add("sync_edges", path.sync_edges);
  report.add("sync_ns", path.sync_ns);
  report.count({"inferred_edges", "steps inferred from times", SHIM_DETAIL}, path.inferred_edges);
  if (path.sync_edges != 0) {
    report.note(fmt::format("  not counted: {} from the end of work to the return of {}",
                            show_duration(path.sync_ns),
                            count_of(path.sync_edges, "blocking call", "blocking calls")));
  }
  report.table({"names", SHIM_SORTED}, rows, [&](const Row& row) {
    report.value({"name", "on the path", SHIM_NAMES}, SHIM_UNIT_KERNEL,
                 std::string(row.first.is_before ? "before " : "") + row.first.name);
    report.text("cause", kPathNames.at(row.first.cause));
    report.count({"count", "times"}, row.second.count);
    report.time({"time_ns", SHIM_WEIGHS}, row.second.time_ns);
    report.ratio({"time_share", "share"}, static_cast<double>(row.second.time_ns) /
                                              static_cast<double>(std::max<int64_t>(length_ns, 1)));
  });
}

}  // namespace

void report_critical_path(const shim::Report& report, const Scene& scene) {
  if (!scene.commands.has_calls()) {
    note_title(report, scene, "critical path", explain_no_calls(scene));
    return;
  }
  const Path path = find_critical_path(scene);
  std::vector<Row> rows(path.shares.begin(), path.shares.end());
  std::ranges::sort(rows, {}, [](const Row& row) {
    return std::tuple(-row.second.time_ns, row.first.cause, std::string_view(row.first.name),
                      row.first.is_before);
  });
  report.object("critical_path", [&] { add_path(report, scene, path, rows); });
}

}  // namespace trace_analyzer::device
