#include "trust.hpp"

#include <fmt/format.h>

#include "device/work.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

constexpr size_t kMostUnfinishedKept = 100;
constexpr size_t kMostLinesOfAKind = 5;

}  // namespace

void Trust::add_unusual(const shim_event& event) {
  has_device_ |= (event.track->flags & SHIM_TRACK_DEVICE) != 0;
  commands_.add(event);
  if (is_device_work(event)) {
    ++device_events_;
    simulated_events_ += is_simulated(*event.track) ? 1U : 0U;
  }
  uint64_t unfinished = event.type == SHIM_EVENT_CALL ? 1 : 0;
  if (event.type == SHIM_EVENT_TOTALS) {
    unfinished = event.totals->unfinished_calls;
    for (const shim_bucket& bucket : std::span(event.totals->buckets, event.totals->bucket_count)) {
      calls_ += bucket.calls;
    }
  }
  calls_ += unfinished;
  unfinished_calls_ += unfinished;
  if (unfinished != 0 && unfinished_.size() < kMostUnfinishedKept) {
    const shim_attribute* file = shim::find_attribute(event, "file");
    unfinished_.push_back(
        {event.name, event.track, file != nullptr && file->text != nullptr ? file->text : "",
         event.type == SHIM_EVENT_CALL ? std::optional(event.start_ns) : std::nullopt,
         event.duration_ns});
  }
}

void Trust::report(const shim::Run& run) const {
  const shim_run& info = run.info();
  report_text(info, run.report());
  run.report().object("trust", [&] { report_json(info, run.report()); });
}

std::string Trust::describe_recorded() const {
  std::string calls = count_of(calls_, "call", "calls");
  if (!has_device_) {
    return calls;
  }
  std::string events = count_of(device_events_, "device event", "device events");
  if (simulated_events_ != 0) {
    events += simulated_events_ == device_events_
                  ? " (simulated)"
                  : fmt::format(" ({} simulated)", show_count(simulated_events_));
  }
  return calls_ == 0 ? events : calls + " and " + events;
}

void Trust::report_text(const shim_run& run, const shim::Report& report) const {
  report.line(fmt::format("{} recorded in {}; {} lost, {} unfinished", describe_recorded(),
                          count_of(run.process_count, "process", "processes"),
                          show_count(run.lost_events),
                          show_count(unfinished_calls_ + commands_.unfinished())));
  commands_.print(report);
  if (calls_ == 0 && !has_device_ && run.lost_events == 0 && run.warning_count == 0) {
    report.line(
        "  HostProfiler was off, stopped or filtered; or the program made no intercepted call, "
        "or cleared its environment");
  }
  if (run.clock_count > 1) {
    report.line(run.clock_error_ns >= 0
                    ? fmt::format("  the clocks of {} hosts are aligned to about {}",
                                  run.clock_count, show_duration(run.clock_error_ns))
                    : fmt::format("  the clocks of {} hosts are aligned only as well as their "
                                  "system time is, for want of messages both ways",
                                  run.clock_count));
  }
  for (const Unfinished& call :
       std::span(unfinished_).first(std::min(unfinished_.size(), kMostLinesOfAKind))) {
    if (call.track->process->rank >= 0 && std::string_view(call.name->api) == "mpi") {
      continue;  // the MPI warnings say which ranks were where
    }
    report.line(fmt::format("  unfinished: {}{} in process {}{}", call.name->name,
                            call.file.empty() ? "" : " on " + call.file, call.track->process->pid,
                            call.start_ns
                                ? fmt::format(", thread {}, from {}", call.track->thread_id,
                                              show_duration(*call.start_ns))
                                : ""));
  }
  for (const char* warning :
       std::span(run.warnings, std::min<size_t>(run.warning_count, kMostLinesOfAKind))) {
    report.line(fmt::format("  warning: {}", warning));
  }
  if (unfinished_.size() > kMostLinesOfAKind || run.warning_count > kMostLinesOfAKind) {
    report.line("  'shim_ctl report --json' lists more");
  }
}

void Trust::report_json(const shim_run& run, const shim::Report& report) const {
  report.add("lost_events", run.lost_events);
  report.add("unfinished_calls", unfinished_calls_);
  report.add("calls", calls_);
  if (has_device_) {
    report.add("device_events", device_events_);
    report.add("simulated_events", simulated_events_);
  }
  commands_.report_json(report);
  report.add("processes", run.process_count);
  report.add("clocks", run.clock_count);
  if (run.clock_error_ns >= 0) {
    report.add("clock_error_ns", run.clock_error_ns);
  }
  report.list("warnings", [&] {
    for (const char* warning : std::span(run.warnings, run.warning_count)) {
      report.add(nullptr, warning);
    }
  });
  report.list("unfinished", [&] {
    for (const Unfinished& call : unfinished_) {
      report.object(nullptr, [&] {
        report.add("api", call.name->api);
        report.add("name", call.name->name);
        report.add("pid", call.track->process->pid);
        if (call.track->process->rank >= 0) {
          report.add("rank", call.track->process->rank);
        }
        if (call.start_ns) {
          report.add("tid", call.track->thread_id);
          report.add("start_ns", *call.start_ns);
          report.add("open_ns", call.open_ns);
        }
        if (!call.file.empty()) {
          report.add("file", call.file);
        }
      });
    }
  });
}

}  // namespace trace_analyzer
