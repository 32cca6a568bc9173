#include "device/analyses.hpp"

#include "device/findings.hpp"
#include "device/reports.hpp"
#include "device/summary.hpp"

namespace trace_analyzer {
namespace {

bool has_any(const Sections& sections, std::initializer_list<const char*> names) {
  return std::ranges::any_of(names, [&sections](const char* name) { return sections.has(name); });
}

// Of those that are about nothing else.
bool has_stream_section(const Sections& sections) {
  return has_any(sections, {"idle", "launches", "copies", "critical-path"});
}

}  // namespace

DeviceAnalyses::DeviceAnalyses(const shim::Host& host, const Sections& sections)
    : sections_(sections),
      follows_streams_(has_stream_section(sections) || has_any(sections, {"advice", "ranges"})),
      warm_up_runs_(host.setting<uint64_t>("warm_up")),
      nodes_(host),
      work_(nodes_.is_wanted()) {}

void DeviceAnalyses::take(const shim_event& event) {
  if ((event.track->flags & SHIM_TRACK_DEVICE) == 0) {
    if (follows_streams_) {
      calls_.add(event);
    }
    return;
  }
  if (shim::is_device_work(event)) {
    const DeviceWork::Added added = work_.add(event);
    if (follows_streams_) {
      commands_.add(event, work_.tasks()[added.task], added);
    }
  } else if (follows_streams_) {
    commands_.add_label(event);
  }
  nodes_.add(event);
}

void DeviceAnalyses::finish(Advice& advice) {
  work_.finish();
  if (!commands_.all().empty()) {
    commands_.finish(work_, calls_);
    if (sections_.has("advice")) {
      device::advise(advice, {work_, commands_, calls_});
    }
  }
}

void DeviceAnalyses::report(const shim::Run& run, size_t most_rows) {
  const shim::Report& report = run.report();
  if (work_.spans().empty()) {
    if (has_stream_section(sections_) && !sections_.has("all")) {
      report.line("");
      report.line("no device work was recorded");
    }
  } else if (has_stream_section(sections_) || has_any(sections_, {"device", "ranges"})) {
    report.object("device", [&] { report_sections(report, most_rows); });
  }
  if (nodes_.is_wanted()) {
    nodes_.report(run, work_, most_rows);
  }
}

void DeviceAnalyses::report_sections(const shim::Report& report, size_t most_rows) const {
  const device::Scene scene{work_, commands_, calls_};
  const bool has_operations = has_any(sections_, {"device", "launches"});
  const std::vector<Operation> operations =
      has_operations ? find_operations(work_, warm_up_runs_) : std::vector<Operation>();
  if (sections_.has("device")) {
    report_devices(report, work_, operations, most_rows, warm_up_runs_);
  } else {
    report.add("simulated", scene.is_simulated());
  }
  if (has_operations) {
    add_operations(report, operations);
  }
  if (sections_.has("idle")) {
    device::report_idle(report, scene, most_rows);
  }
  if (sections_.has("launches")) {
    device::report_launches(report, scene, most_rows);
    print_percentiles(report, operations, most_rows);
    device::report_syncs(report, scene, most_rows);
  }
  if (sections_.has("copies")) {
    device::report_copies(report, scene, most_rows);
  }
  if (sections_.has("ranges")) {
    device::report_ranges(report, scene, most_rows);
  }
  if (sections_.has("critical-path")) {
    device::report_critical_path(report, scene, most_rows);
  }
}

}  // namespace trace_analyzer
