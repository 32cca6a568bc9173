#include "host/times.hpp"

#include "tools/rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {

int64_t time_in(const shim_event& event) {
  int64_t time_ns =
      (event.flags & SHIM_EVENT_UNFINISHED) != 0 && !is_frame(*event.name) ? 0 : event.duration_ns;
  for (const shim_repeat& repeat : shim::repeats_of(event)) {
    time_ns += repeat.duration_ns;
  }
  return time_ns;
}

void Times::add(const shim_event& event, bool is_recursive) {
  if (!is_finished_call(event)) {
    add_unusual(event, is_recursive);
    return;
  }
  add_to(is_recursive ? recursive_ns_ : total_ns_, event.duration_ns);
  add_to(self_ns_, event.self_ns);
  if (const shim_group* group = shim::group_of(event)) {
    for (const shim_bucket& bucket : shim::buckets_of(*group)) {
      durations_.add_repeatedly(bucket.duration_ns, bucket.calls);
      min_ns_ = std::min(min_ns_, bucket.duration_ns);
      max_ns_ = std::max(max_ns_, bucket.duration_ns);
    }
    return;
  }
  durations_.add(event.duration_ns, 1);
  min_ns_ = std::min(min_ns_, event.duration_ns);
  max_ns_ = std::max(max_ns_, event.duration_ns);
  if (event.repeat_count != 0) {
    add_repeats(event);
  }
}

void Times::add_frame(const shim_event& event, bool is_recursive) {
  const int64_t whole_ns = shim::number_attribute(event, SHIM_KEY_WHOLE_NS);
  if (!is_finished_call(event) || (whole_ns <= 0 && !continues(event))) {
    add(event, is_recursive);
    return;
  }
  add_to(is_recursive ? recursive_ns_ : total_ns_, event.duration_ns);
  add_to(self_ns_, event.self_ns);
  if (whole_ns > 0) {
    durations_.add(whole_ns, 1);
    min_ns_ = std::min(min_ns_, whole_ns);
    max_ns_ = std::max(max_ns_, whole_ns);
  }
}

void Times::add_unusual(const shim_event& event, bool is_recursive) {
  if (event.type != SHIM_EVENT_TOTALS) {
    ++unfinished_;
    if (is_frame(*event.name)) {
      add_to(is_recursive ? recursive_ns_ : total_ns_, event.duration_ns);
      add_to(unfinished_ns_, event.duration_ns);
      add_to(self_ns_, event.self_ns);
    }
    return;
  }
  add_to(total_ns_, event.duration_ns);
  add_to(self_ns_, event.self_ns);
  unfinished_ += event.totals->unfinished_calls;
  double finished_ns = 0;
  for (const shim_bucket& bucket : shim::buckets_of(event)) {
    durations_.add(bucket.duration_ns, bucket.calls);
    finished_ns += static_cast<double>(bucket.duration_ns) * static_cast<double>(bucket.calls);
    min_ns_ = std::min(min_ns_, event.totals->min_ns);
    max_ns_ = std::max(max_ns_, event.totals->max_ns);
  }
  if (event.totals->unfinished_calls != 0 && is_frame(*event.name) &&
      finished_ns < static_cast<double>(event.duration_ns)) {
    add_to(unfinished_ns_, event.duration_ns - static_cast<int64_t>(finished_ns));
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

void Times::merge(const Times& other) {
  durations_.merge(other.durations_);
  unfinished_ += other.unfinished_;
  add_to(total_ns_, other.total_ns_);
  add_to(recursive_ns_, other.recursive_ns_);
  add_to(unfinished_ns_, other.unfinished_ns_);
  add_to(self_ns_, other.self_ns_);
  min_ns_ = std::min(min_ns_, other.min_ns_);
  max_ns_ = std::max(max_ns_, other.max_ns_);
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

void Times::report(const shim::Report& report, uint32_t spread_flags) const {
  int64_t sum_ns = total_ns_;
  add_to(sum_ns, recursive_ns_);
  sum_ns = std::max<int64_t>(sum_ns - unfinished_ns_, 0);
  const uint64_t finished = durations_.count();
  report.count({"calls", SHIM_COUNTS}, calls());
  report.count({"unfinished", SHIM_DETAIL | SHIM_OPTIONAL}, unfinished_);
  report.time({"total_ns", SHIM_WEIGHS | SHIM_OPTIONAL}, total_ns_);
  report.time({"self_ns", SHIM_OPTIONAL | spread_flags}, self_ns_);
  const auto add = [&](const char* key, uint32_t flags, int64_t time_ns) {
    report.time({key, flags}, finished != 0 ? std::optional(time_ns) : std::nullopt);
  };
  add("min_ns", SHIM_DETAIL, min_ns_);
  add("mean_ns", SHIM_DETAIL,
      static_cast<int64_t>(static_cast<uint64_t>(sum_ns) / std::max<uint64_t>(finished, 1)));
  add("p50_ns", spread_flags, percentile_ns(50));
  add("p90_ns", SHIM_DETAIL, percentile_ns(90));
  add("p99_ns", spread_flags, percentile_ns(99));
  add("max_ns", spread_flags, max_ns_);
}

void Times::report_spread(const shim::Report& report) const {
  report.time({"deviation_ns", SHIM_DETAIL},
              durations_.count() != 0 ? std::optional(durations_.deviation()) : std::nullopt);
  report.table({"histogram", "Calls by duration", SHIM_HISTOGRAM}, durations_.bins(1),
               [&](const Histogram::Bin& bin) {
                 report.time({"from_ns", SHIM_QUALIFIES}, bin.from);
                 report.time("to_ns", bin.to);
                 report.count("calls", bin.count);
               });
}

}  // namespace trace_analyzer
