#include "device/analyses.hpp"

#include "device/findings.hpp"
#include "device/reports.hpp"
#include "device/summary.hpp"
#include "tools/merging.hpp"

namespace trace_analyzer {
namespace {

// Those that are about nothing else.
constexpr std::array kStreamSections{section::kIdle, section::kLaunches, section::kCopies,
                                     section::kCriticalPath};

template <class Report>
bool wants_streams(const Report& report) {
  return report.wants(section::kRanges) ||
         std::ranges::any_of(kStreamSections, [&](const auto& each) { return report.wants(each); });
}

}  // namespace

// An export has no report, but it takes the nodes' spans.
bool DeviceAnalyses::is_wanted(const Setup& setup) {
  return wants_streams(setup) || setup.wants(section::kAdvice) || setup.wants(section::kDevice) ||
         Workload::is_wanted(setup) || NodeOutputs(setup.host()).is_wanted();
}

DeviceAnalyses::DeviceAnalyses(const Setup& setup)
    : follows_streams_(wants_streams(setup) || setup.wants(section::kAdvice) ||
                       setup.wants(section::kSteps) || setup.wants(section::kOperators)),
      warm_up_runs_(setup.host().setting<uint64_t>("warm_up")),
      nodes_(setup.host()),
      work_(nodes_.is_wanted() || setup.wants(section::kOperators)) {
  if (Workload::is_wanted(setup)) {
    workload_.emplace(setup);
  }
}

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

void DeviceAnalyses::merge(DeviceAnalyses&& other) {
  if (follows_streams_) {
    commands_.merge(std::move(other.commands_), static_cast<uint32_t>(work_.tasks().size()));
    calls_.merge(std::move(other.calls_));
  }
  work_.merge(std::move(other.work_));
  nodes_.merge(std::move(other.nodes_));
  merge_wanted(workload_, other.workload_);
}

void DeviceAnalyses::finish(Results& results) {
  work_.finish();
  if (!commands_.all().empty()) {
    commands_.finish(work_, calls_);
  }
  if (workload_) {
    workload_->finish(results, {work_, commands_, calls_});
  }
  if (!commands_.all().empty() && results.run.report().wants(section::kAdvice)) {
    device::advise(results.advice,
                   {work_, commands_, calls_, workload_ ? &workload_->blamed_loading() : nullptr});
  }
}

void DeviceAnalyses::report(const Results& results) {
  const shim::Run& run = results.run;
  const shim::Report& report = run.report();
  if (workload_) {
    workload_->report_steps(report);
  }
  if (work_.spans().empty()) {
    if (workload_) {
      workload_->report_operators(report, false);
    }
    report.section(section::kDevice, [] {});  // tells `diff` that there are no operations
    for (const shim::Section& each : kStreamSections) {
      report.section(each, [&] { report.note("no device work was recorded", SHIM_IF_NAMED); });
    }
  } else if (wants_streams(report) || report.wants(section::kDevice) ||
             report.wants(section::kOperators)) {
    report.object("device", [&] { report_sections(report); });
  }
  if (workload_) {
    workload_->report_memory(report);
  }
  if (nodes_.is_wanted()) {
    nodes_.report(run, work_);
  }
}

void DeviceAnalyses::report_sections(const shim::Report& report) const {
  const device::Scene scene{work_, commands_, calls_};
  const bool is_simulated = std::ranges::any_of(
      work_.spans(), [](const WorkSpan& span) { return shim::is_simulated(*span.track); });
  const auto add = [&](const shim::Section& each, auto fill, const char* title = nullptr) {
    report.section(section::with(each, flag_if(is_simulated, SHIM_SIMULATED), title),
                   [&] { fill(report, scene); });
  };
  report.add("simulated", is_simulated);
  if (workload_) {
    workload_->report_operators(report, is_simulated);
  }
  const uint32_t flags = flag_if(workload_ && workload_->explains_device(), SHIM_EXTRA);
  add(section::kDevice,
      [&](const auto& to, const auto&) { report_devices(to, work_, warm_up_runs_, flags); });
  add(section::kIdle, device::report_idle);
  add(section::kLaunches, [&](const auto&, const auto&) {
    device::report_launches(report, scene);
    if (!report.wants(section::kDevice)) {
      report_operations(report, work_, warm_up_runs_);
    }
  });
  add(section::kCopies, device::report_copies);
  add(section::kRanges, device::report_ranges, "Device time by range");
  add(section::kCriticalPath, device::report_critical_path);
}

}  // namespace trace_analyzer
