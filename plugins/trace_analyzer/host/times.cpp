#include "host/times.hpp"

#include "tools/json_rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {

bool is_programs_own(const shim_event& call) {
  return std::ranges::all_of(shim::callers_of(call), [](const shim_caller& caller) {
    return is_range(*caller.name) || is_openmp(*caller.name);
  });
}

int64_t time_in(const shim_event& event) {
  int64_t time_ns = (event.flags & SHIM_EVENT_UNFINISHED) != 0 ? 0 : event.duration_ns;
  for (const shim_repeat& repeat : shim::repeats_of(event)) {
    time_ns += repeat.duration_ns;
  }
  return time_ns;
}

void Times::add(const shim_event& event, bool is_recursive) {
  if (!is_finished_call(event)) {
    add_unusual(event);
    return;
  }
  add_to(is_recursive ? recursive_ns_ : total_ns_, event.duration_ns);
  add_to(self_ns_, event.self_ns);
  durations_.add(event.duration_ns, 1);
  min_ns_ = std::min(min_ns_, event.duration_ns);
  max_ns_ = std::max(max_ns_, event.duration_ns);
  if (event.repeat_count != 0) {
    add_repeats(event);
  }
}

void Times::add_unusual(const shim_event& event) {
  if (event.type != SHIM_EVENT_TOTALS) {
    ++unfinished_;
    return;
  }
  add_to(total_ns_, event.duration_ns);
  add_to(self_ns_, event.self_ns);
  unfinished_ += event.totals->unfinished_calls;
  for (const shim_bucket& bucket : shim::buckets_of(event)) {
    durations_.add(bucket.duration_ns, bucket.calls);
    min_ns_ = std::min(min_ns_, event.totals->min_ns);
    max_ns_ = std::max(max_ns_, event.totals->max_ns);
  }
}

void Times::add_repeats(const shim_event& event) {
  int64_t total_ns = 0;
  int64_t min_ns = min_ns_;
  int64_t max_ns = max_ns_;
  durations_.add_each(shim::repeats_of(event), [&](const shim_repeat& repeat) {
    total_ns += repeat.duration_ns;
    min_ns = std::min(min_ns, repeat.duration_ns);
    max_ns = std::max(max_ns, repeat.duration_ns);
    return repeat.duration_ns;
  });
  add_to(total_ns_, total_ns);
  add_to(self_ns_, total_ns);
  min_ns_ = min_ns;
  max_ns_ = max_ns;
}

int64_t Times::percentile_ns(uint64_t percent) const {
  return std::min(std::max(durations_.percentile(percent), min_ns_), max_ns_);
}

int64_t Times::weight(const std::string& sort) const {
  if (sort == "total" || sort == "self") {
    return sort == "total" ? total_ns_ : self_ns_;
  }
  if (sort == "calls") {
    return static_cast<int64_t>(calls());
  }
  return sort == "max" ? max_ns_ : 0;
}

void Times::add_headings(Cells& cells) {
  cells.insert(cells.end(), {"calls", "total", "self", "p50", "p99", "max"});
}

void Times::add_cells(Cells& cells) const {
  cells.push_back(show_count(calls()));
  for (const int64_t ns : {total_ns_, self_ns_, percentile_ns(50), percentile_ns(99), max_ns_}) {
    cells.push_back(durations_.count() == 0 ? "n/a" : show_duration(ns));
  }
}

void Times::report_json(const shim::Report& report) const {
  int64_t sum_ns = total_ns_;
  add_to(sum_ns, recursive_ns_);
  report.add("calls", calls());
  report.add("unfinished", unfinished_);
  report.add("total_ns", total_ns_);
  report.add("self_ns", self_ns_);
  report.add("min_ns", std::min(min_ns_, max_ns_));
  report.add("mean_ns", static_cast<uint64_t>(sum_ns) / std::max<uint64_t>(durations_.count(), 1));
  report.add("p50_ns", percentile_ns(50));
  report.add("p90_ns", percentile_ns(90));
  report.add("p99_ns", percentile_ns(99));
  report.add("max_ns", max_ns_);
}

void Times::report_spread(const shim::Report& report) const {
  report.add("deviation_ns", durations_.deviation());
  add_rows(report, "histogram", durations_.bins(1), [&](const Histogram::Bin& bin) {
    report.add("from_ns", bin.from);
    report.add("to_ns", bin.to);
    report.add("calls", bin.count);
  });
}

}  // namespace trace_analyzer
