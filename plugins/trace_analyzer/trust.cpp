#include "trust.hpp"

#include <fmt/format.h>

#include "units.hpp"

namespace trace_analyzer {
namespace {

constexpr size_t kMostUnfinishedKept = 100;
constexpr size_t kMostLinesOfAKind = 5;

}  // namespace

void Trust::add_unusual(const shim_event& event) {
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

void Trust::report_text(const shim_run& run, const shim::Report& report) const {
  report.line(fmt::format("{} recorded in {}; {} lost, {} unfinished",
                          count_of(calls_, "call", "calls"),
                          count_of(run.process_count, "process", "processes"),
                          show_count(run.lost_events), show_count(unfinished_calls_)));
  if (calls_ == 0 && run.lost_events == 0 && run.warning_count == 0) {
    report.line(
        "  HostProfiler was off, stopped or filtered; or the program made no intercepted call, "
        "or cleared its environment");
  }
  for (const Unfinished& call :
       std::span(unfinished_).first(std::min(unfinished_.size(), kMostLinesOfAKind))) {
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
  report.add("processes", run.process_count);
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
