#include "host/kept_stretch.hpp"

#include <fmt/core.h>
#include <shim/snapshots.h>
#include <shim/windows.h>

#include <algorithm>
#include <span>

#include "tools/units.hpp"

namespace trace_analyzer {

int64_t kept_from_ns(const shim_run& run) {
  int64_t latest_ns = 0;
  for (const shim_process* process : std::span(run.processes, run.process_count)) {
    latest_ns = std::max(latest_ns, process->kept_from_ns);
  }
  return latest_ns;
}

void KeptStretch::add(const shim_event& event) {
  if (event.type != SHIM_EVENT_INSTANT || event.attribute_count != 1) {
    return;
  }
  if (const shim_attribute* cause = shim::find_attribute(event, SHIM_KEY_SNAPSHOT_CAUSE)) {
    snapshot_cause_ = cause->text;
  }
  dropped_events_ += static_cast<uint64_t>(shim::number_attribute(event, SHIM_KEY_DROPPED_EVENTS));
}

void KeptStretch::merge(const KeptStretch& other) {
  snapshot_cause_ = snapshot_cause_ != nullptr ? snapshot_cause_ : other.snapshot_cause_;
  dropped_events_ += other.dropped_events_;
}

void KeptStretch::note(const shim_run& run, int64_t end_ns, const shim::Report& report) const {
  if (snapshot_cause_ != nullptr) {
    report.note(fmt::format("snapshot, caused by: {}", snapshot_cause_), SHIM_CAVEAT);
  }
  const int64_t from_ns = kept_from_ns(run);
  if (from_ns == 0) {
    return;
  }
  report.note(
      // A filter has taken away the windows that the length would need.
      fmt::format(
          "flight recorder: it kept {}from {} on{}{}",
          *run.filter == '\0'
              ? fmt::format("the last {}, ", show_duration(shim_recorded_ns(&run, from_ns, end_ns)))
              : "events ",
          show_duration(from_ns), run.process_count > 1 ? ", and more of quieter processes" : "",
          dropped_events_ != 0
              ? fmt::format("; {} dropped",
                            count_of(dropped_events_, "earlier sample or other event is",
                                     "earlier samples or other events are"))
              : ""),
      SHIM_CAVEAT);
  if (*run.filter == '\0') {
    report.note(
        "calls and times by function, file, thread and rank are of the whole run, with their bytes "
        "and errors",
        SHIM_CAVEAT);
    report.note(
        fmt::format("all else is of what was kept; to see only that, with any waits between ranks "
                    "or threads, report it with --from {}us",
                    from_ns / 1000 + 1),
        SHIM_CAVEAT);
  }
}

void KeptStretch::add_figures(const shim_run& run, const shim::Report& report) const {
  if (snapshot_cause_ != nullptr) {
    report.add("snapshot_cause", snapshot_cause_);
  }
  if (const int64_t from_ns = kept_from_ns(run); from_ns != 0) {
    report.add("kept_from_ns", from_ns);
    if (*run.filter == '\0') {
      report.add("dropped_events", dropped_events_);
    }
  }
}

}  // namespace trace_analyzer
