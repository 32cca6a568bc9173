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

void Activity::report_json(const shim::Report& report) const {
  report.add("events", events());
  report.add("simulated", simulated_events_ != 0);
  report.add("windows", windows());
  report.add("span_ns", span_ns());
  report.add("busy_ns", busy_ns());
  report.add("idle_ns", idle_ns());
  report.add("unobserved_ns", span_ns() - observed_ns());
  report.add("compute_ns", compute_ns());
  report.add("non_compute_ns", busy_ns() - compute_ns());
  report.add("copy_ns", copy().active_ns);
  report.add("copy_overlap_ns", copy().overlap_ns);
  report.add("communication_ns", communication().active_ns);
  report.add("communication_overlap_ns", communication().overlap_ns);
  kinds_.report_json(report);
}

}  // namespace trace_analyzer
