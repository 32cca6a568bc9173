#include "device/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "device/activity.hpp"
#include "device/pipeline.hpp"
#include "device/wording.hpp"
#include "tools/json_rows.hpp"
#include "tools/text_table.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

struct Unit {
  Coverage active;
  std::set<const shim_track*> engines;
};

struct Device {
  const shim_track* track = nullptr;
  Activity activity;
  std::map<std::string_view, Unit> units;
};

std::string describe_units(const Device& device) {
  const int64_t observed_ns = device.activity.observed_ns();
  std::vector<std::string> shares;
  shares.reserve(device.units.size());
  for (const auto& [name, unit] : device.units) {
    shares.push_back(fmt::format("{} {}", name.empty() ? "other" : shortened(name),
                                 show_percent(unit.active.length_ns(), observed_ns)));
  }
  return fmt::format("{}", fmt::join(shares, ", "));
}

std::string describe_transfer(const char* name, Activity::Transfer transfer) {
  return transfer.active_ns == 0
             ? ""
             : fmt::format(", {} {} ({} during compute)", name, show_duration(transfer.active_ns),
                           show_percent(transfer.overlap_ns, transfer.active_ns));
}

const char* describe_origin(const Activity& activity) {
  if (activity.simulated_events() == 0) {
    return "";
  }
  return activity.simulated_events() == activity.events() ? ", simulated" : ", partly simulated";
}

void print_totals(const shim::Report& report, const Activity& all,
                  std::span<const Device> devices) {
  const bool is_alone = devices.size() == 1;
  const int64_t observed_ns = all.observed_ns();
  report.line("");
  report.line(fmt::format("{}{}: {} {} ({}) and {} {}, of {} traced",
                          is_alone ? device::show_device(*devices.front().track, false)
                                   : count_of(devices.size(), "device", "devices"),
                          describe_origin(all), is_alone ? "busy" : "some busy",
                          show_duration(all.busy_ns()), show_percent(all.busy_ns(), observed_ns),
                          is_alone ? "idle" : "all idle",
                          show_duration(observed_ns - all.busy_ns()), show_duration(observed_ns)));
  if (observed_ns != all.span_ns()) {
    report.line(fmt::format("  another {} between its {} trace windows was not observed",
                            show_duration(all.span_ns() - observed_ns), show_count(all.windows())));
  }
  report.line(fmt::format("  compute {}{}{}", show_duration(all.compute_ns()),
                          describe_transfer("copy", all.copy()),
                          describe_transfer("communication", all.communication())));
  all.kinds().print(report);
}

void print_devices(const shim::Report& report, std::span<const Device> devices, size_t most_rows) {
  if (devices.size() == 1) {
    // With one unit, that would repeat the busy time.
    if (devices.front().units.size() > 1) {
      report.line("  active: " + describe_units(devices.front()));
    }
    return;
  }
  const bool has_processes = std::ranges::any_of(devices, [devices](const Device& device) {
    return device.track->process != devices.front().track->process;
  });
  const size_t shown = rows_to_show(devices.size(), most_rows);
  for (const Device& device : devices.first(shown)) {
    const int64_t observed_ns = device.activity.observed_ns();
    report.line(fmt::format(
        "  {}{}: busy {} of {}; {}", device::show_device(*device.track, has_processes),
        describe_origin(device.activity), show_percent(device.activity.busy_ns(), observed_ns),
        show_duration(observed_ns), describe_units(device)));
  }
  print_rest(report, devices.size() - shown);
}

void add_device(const shim::Report& report, const Device& device) {
  report.add("name", device.track->device);
  report.add("model", device.track->model);
  report.add("host", device.track->process->host_name);
  report.add("pid", device.track->process->pid);
  device.activity.report_json(report);
  add_rows(report, "units", device.units, [&](const auto& unit) {
    report.add("name", unit.first);
    report.add("engines", unit.second.engines.size());
    report.add("events", unit.second.active.count());
    report.add("active_ns", unit.second.active.length_ns());
  });
}

}  // namespace

void report_devices(const shim::Report& report, const DeviceWork& work,
                    std::span<const Operation> operations, size_t most_rows,
                    uint64_t warm_up_runs) {
  Activity all;
  WarmUp warm_up(warm_up_runs);
  Pipeline pipeline;
  const bool shows_pipeline =
      warm_up_runs != 0 ||
      std::ranges::any_of(work.devices(), [](const shim_track* track) { return is_queue(*track); });
  std::vector<Device> devices(work.devices().size());
  for (const WorkSpan& span : work.spans()) {
    const Task& task = work.tasks()[span.task];
    all.add(span, task.window);
    if (shows_pipeline && !warm_up.cuts(task, span)) {
      pipeline.add(task, span);
    }
    Device& device = devices[task.device];
    device.track = work.devices()[task.device];
    device.activity.add(span, task.window);
    Unit& unit = device.units[span.track->unit];
    unit.active.add(span.time);
    unit.engines.insert(span.track);
  }
  pipeline.finish();

  // These share a screen with the functions.
  const size_t fewer_rows = part_of(most_rows, 4);
  print_totals(report, all, devices);
  print_devices(report, devices, fewer_rows);
  print_operations(report, operations, fewer_rows);
  if (shows_pipeline) {
    pipeline.print(report, warm_up, fewer_rows);
  }

  all.report_json(report);
  add_rows(report, "devices", devices, [&](const Device& device) { add_device(report, device); });
  if (shows_pipeline) {
    report.object("pipeline", [&] { pipeline.report_json(report, warm_up); });
  }
}

}  // namespace trace_analyzer
