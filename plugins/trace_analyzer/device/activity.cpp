#include "device/activity.hpp"

namespace trace_analyzer {

void Activity::add(const WorkSpan& span, int64_t window) {
  all_.add(span.time);
  kinds_.add(span.time, span.kind);
  simulated_events_ += shim::is_simulated(*span.track) ? 1U : 0U;
  // Whatever has no window was traced throughout, so it shares one.
  windows_[{window != 0 ? span.track->process : nullptr, window}].add(span.time);
  if (span.kind == SHIM_KIND_COMPUTE) {
    compute_.add(span.time);
    copy_.with_compute.add(span.time);
    communication_.with_compute.add(span.time);
  } else if (span.kind == SHIM_KIND_COPY || span.kind == SHIM_KIND_COMMUNICATION) {
    TransferCoverage& transfer = span.kind == SHIM_KIND_COPY ? copy_ : communication_;
    transfer.alone.add(span.time);
    transfer.with_compute.add(span.time);
  }
}

int64_t Activity::observed_ns() const {
  std::vector<Interval> extents;
  extents.reserve(windows_.size());
  for (const auto& [key, window] : windows_) {
    extents.push_back(window.extent());
  }
  std::ranges::sort(extents, {}, &Interval::start_ns);
  Coverage observed;
  for (const Interval extent : extents) {
    observed.add(extent);
  }
  return observed.length_ns();
}

Activity::Transfer Activity::measure(const TransferCoverage& transfer) const {
  const int64_t exposed_ns = transfer.with_compute.length_ns() - compute_ns();
  return {transfer.alone.length_ns(), transfer.alone.length_ns() - exposed_ns};
}

void Activity::report(const shim::Report& report, bool is_row) const {
  // A section has told the figures in its notes.
  const uint32_t told = is_row ? 0 : SHIM_DETAIL;
  const uint32_t split = is_row ? 0 : SHIM_DETAIL | SHIM_PART;
  report.add("windows", windows());
  report.count({"events", SHIM_DETAIL}, events());
  report.time({"span_ns", "first to last work", SHIM_DETAIL}, span_ns());
  report.time({"busy_ns", is_row ? "busy" : "device busy", split, "device_busy_ns"}, busy_ns());
  report.time({"observed_idle_ns", is_row ? "idle" : "device idle", split, "device_idle_ns"},
              observed_ns() - busy_ns());
  report.add("idle_ns", idle_ns());
  report.time({"unobserved_ns", "between trace windows", SHIM_DETAIL | SHIM_OPTIONAL},
              span_ns() - observed_ns());
  report.time({"compute_ns", told | SHIM_OPTIONAL}, compute_ns());
  report.add("non_compute_ns", busy_ns() - compute_ns());
  report.time({"copy_ns", told | SHIM_OPTIONAL}, copy().active_ns);
  report.add("copy_overlap_ns", copy().overlap_ns);
  report.time({"communication_ns", told | SHIM_OPTIONAL}, communication().active_ns);
  report.add("communication_overlap_ns", communication().overlap_ns);
  kinds_.report(report);
}

}  // namespace trace_analyzer
