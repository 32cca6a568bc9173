#include "workload/steps.hpp"

#include <fmt/format.h>
#include <shim/workload.h>

#include "tools/merging.hpp"
#include "tools/rows.hpp"
#include "tools/sums.hpp"
#include "tools/units.hpp"

namespace trace_analyzer::workload {
namespace {

using Times = std::vector<Interval>;

// Gives each moment of the steps to the first part that claims it.
class Claims {
 public:
  explicit Claims(std::vector<Step>& steps) : steps_(steps), claimed_ns_(steps.size()) {}

  void claim(int64_t Step::*part, Times times) {
    if (!std::ranges::is_sorted(times, {}, &Interval::start_ns)) {
      std::ranges::sort(times, {}, &Interval::start_ns);
    }
    unite(times);
    const auto fresh = claimed_.insert(claimed_.end(), times.begin(), times.end());
    times = Times();
    std::ranges::inplace_merge(claimed_, fresh, {}, &Interval::start_ns);
    unite(claimed_);
    for (size_t index = 0; index < steps_.size(); ++index) {
      const int64_t now_ns = claimed_within(steps_[index].time);
      steps_[index].*part += now_ns - std::exchange(claimed_ns_[index], now_ns);
    }
  }

 private:
  // Joins those that touch. They are in order of their starts.
  static void unite(Times& times) {
    size_t kept = 0;
    for (const Interval time : times) {
      if (kept != 0 && time.start_ns <= times[kept - 1].end_ns) {
        times[kept - 1].end_ns = std::max(times[kept - 1].end_ns, time.end_ns);
      } else {
        times[kept++] = time;
      }
    }
    times.resize(kept);
  }

  // Steps follow each other, so all of them together walk the claims once.
  int64_t claimed_within(Interval step) const {
    int64_t sum_ns = 0;
    for (auto time = std::ranges::upper_bound(claimed_, step.start_ns, {}, &Interval::end_ns);
         time != claimed_.end() && time->start_ns < step.end_ns; ++time) {
      sum_ns += std::min(time->end_ns, step.end_ns) - std::max(time->start_ns, step.start_ns);
    }
    return sum_ns;
  }

  std::vector<Step>& steps_;
  std::vector<int64_t> claimed_ns_;
  Times claimed_;
};

template <class Test>
Times times_of(std::span<const WorkSpan* const> work, Test is_wanted) {
  Times times;
  times.reserve(work.size());
  for (const WorkSpan* span : work) {
    if (is_wanted(span->kind)) {
      times.push_back(span->time);
    }
  }
  return times;
}

void add_parts(const shim::Report& report, const Step& step) {
  report.time({"loading_ns", "loading data", SHIM_PART},
              step.has_loader ? std::optional(step.loading_ns) : std::nullopt);
  report.time({"host_ns", "host work", SHIM_PART}, step.host_ns());
  report.time({"compute_ns", SHIM_PART}, step.compute_ns);
  report.time({"communication_ns", "exposed communication", SHIM_PART | SHIM_OPTIONAL},
              step.communication_ns);
  report.time({"copy_ns", "exposed copies", SHIM_PART | SHIM_OPTIONAL}, step.copy_ns);
  report.time({"stalled_ns", "launched but not started", SHIM_PART | SHIM_OPTIONAL},
              step.stalled_ns);
}

Step sum_of(std::span<const Step> steps) {
  Step sum{nullptr, "", {}};
  for (const Step& step : steps) {
    sum.has_loader |= step.has_loader;
    add_capped(sum.time.end_ns, step.time.length_ns());
    for (const auto part : {&Step::loading_ns, &Step::compute_ns, &Step::communication_ns,
                            &Step::copy_ns, &Step::stalled_ns, &Step::in_loader_ns}) {
      add_capped(sum.*part, step.*part);
    }
  }
  return sum;
}

}  // namespace

void Steps::add(const shim_event& call, std::string_view role) {
  Thread& thread = threads_[call.track];
  thread.process = call.track->process;
  const Mark mark{time_of(call.start_ns, call.duration_ns), call.name->name,
                  shim::text_attribute(call, SHIM_KEY_REMEDY)};
  if (role == SHIM_ROLE_COMMUNICATION) {
    thread.communication.push_back(mark.time);
    return;
  }
  std::vector<Mark>* marks = role == SHIM_ROLE_STEP       ? &thread.steps
                             : role == SHIM_ROLE_STEP_END ? &thread.ends
                             : role == SHIM_ROLE_LOADING  ? &thread.loads
                                                          : nullptr;
  if (marks != nullptr) {
    // One that wraps others of its role stands for them.
    while (!marks->empty() && marks->back().time.start_ns >= mark.time.start_ns) {
      marks->pop_back();
    }
    marks->push_back(mark);
  }
}

// A profiler that is stopped just after a step has ended has begun another.
void Steps::take_marked(const Thread& thread, const Times& operators) {
  for (const Mark& mark : thread.steps) {
    steps_.push_back({thread.process, mark.name, mark.time});
  }
  const int64_t last_ns = steps_.back().time.start_ns;
  if (steps_.size() > 1 && !operators.empty() &&
      std::ranges::none_of(operators, [&](Interval time) { return time.end_ns > last_ns; })) {
    steps_.pop_back();
  }
}

// A step may update several models. So only the call that comes last ends steps, and where the
// thread loads again and again, only if the next such call has new input.
void Steps::take_ends(const Thread& thread, const Times& operators) {
  ended_by_ = thread.ends.back().name;
  const auto loads_before = [&thread](int64_t moment_ns) {
    return std::ranges::partition_point(
               thread.loads, [=](const Mark& load) { return load.time.start_ns < moment_ns; }) -
           thread.loads.begin();
  };
  std::vector<int64_t> ends_ns;
  for (const Mark& end : thread.ends) {
    if (end.name != ended_by_) {
      continue;
    }
    if (thread.loads.size() > 1 && !ends_ns.empty() &&
        loads_before(ends_ns.back()) == loads_before(end.time.end_ns)) {
      ends_ns.pop_back();
    }
    ends_ns.push_back(end.time.end_ns);
  }
  // What precedes the first step may be any setting up.
  if (loads_before(ends_ns.front()) != 0) {
    ends_ns.insert(ends_ns.begin(), thread.loads.front().time.start_ns);
  } else if (ends_ns.size() == 1 && !operators.empty()) {
    ends_ns.insert(ends_ns.begin(), std::ranges::min(operators, {}, &Interval::start_ns).start_ns);
  }
  for (size_t index = 1; index < ends_ns.size(); ++index) {
    if (ends_ns[index] > ends_ns[index - 1]) {
      steps_.push_back(
          {thread.process, fmt::format("step {}", index), {ends_ns[index - 1], ends_ns[index]}});
    }
  }
}

void Steps::finish(const Times& operators, DeviceTimes devices) {
  const std::span work = devices.work;
  const auto busiest = std::ranges::max_element(threads_, {}, [](const auto& entry) {
    return std::pair(entry.second.steps.size(), entry.second.ends.size());
  });
  if (busiest == threads_.end() ||
      (busiest->second.steps.empty() && busiest->second.ends.empty())) {
    return;
  }
  const Thread& own = busiest->second;
  own.steps.empty() ? take_ends(own, operators) : take_marked(own, operators);
  for (const Mark& load : own.loads) {
    loading_.push_back(load.time);
    longest_load_ = load.time.length_ns() > longest_load_.time.length_ns() ? load : longest_load_;
  }
  for (Step& step : steps_) {
    step.has_loader = !loading_.empty();
  }
  Times communication;
  for (const auto& [track, thread] : threads_) {
    append(communication, thread.communication);
  }
  Claims(steps_).claim(&Step::in_loader_ns, loading_);
  Claims claims(steps_);
  has_device_ = !work.empty();
  if (has_device_) {
    claims.claim(&Step::compute_ns,
                 times_of(work, [](uint16_t kind) { return kind == SHIM_KIND_COMPUTE; }));
    claims.claim(&Step::communication_ns,
                 times_of(work, [](uint16_t kind) { return kind == SHIM_KIND_COMMUNICATION; }));
    claims.claim(&Step::copy_ns, times_of(work, [](uint16_t kind) {
      return kind != SHIM_KIND_COMPUTE && kind != SHIM_KIND_COMMUNICATION;
    }));
    claims.claim(&Step::stalled_ns, std::move(devices.queued));
    claims.claim(&Step::loading_ns, loading_);
  } else {
    claims.claim(&Step::loading_ns, loading_);
    claims.claim(&Step::communication_ns, own.communication);
    claims.claim(&Step::compute_ns, operators);
  }
  claims.claim(&Step::communication_ns, communication);
}

std::optional<Finding> Steps::finding() const {
  constexpr int64_t kLeastPercent = 10;
  const Step sum = sum_of(steps_);
  int64_t stake_ns = sum.loading_ns;
  // No loader can work ahead of the first batch, and a trace lacks the work that would hide it.
  if (steps_.size() > 1) {
    const int64_t later_ns =
        std::max_element(steps_.begin() + 1, steps_.end(), [](const Step& left, const Step& right) {
          return left.loading_ns < right.loading_ns;
        })->loading_ns;
    stake_ns -= std::max<int64_t>(steps_.front().loading_ns - later_ns, 0);
  }
  if (stake_ns <= 0 || stake_ns < sum.time.length_ns() / 100 * kLeastPercent) {
    return std::nullopt;
  }
  Finding finding{"slow-loader",
                  "Steps wait for their data",
                  stake_ns,
                  *longest_load_.remedy != 0 ? longest_load_.remedy
                                             : "Load the next step's data while this one computes.",
                  {fmt::format("{} spent {} of {} loading data, with {}",
                               count_of(steps_.size(), "step", "steps"),
                               show_duration(sum.loading_ns), show_duration(sum.time.length_ns()),
                               has_device_ ? "the device idle" : "the model at rest"),
                   fmt::format("the longest wait: {} from {}, in {}",
                               show_duration(longest_load_.time.length_ns()),
                               show_moment(longest_load_.time.start_ns), longest_load_.name)}};
  if (sum.in_loader_ns > sum.loading_ns) {
    finding.evidence.push_back(fmt::format("another {} of loading was hidden behind device work",
                                           show_duration(sum.in_loader_ns - sum.loading_ns)));
  }
  if (stake_ns < sum.loading_ns) {
    finding.evidence.push_back(fmt::format("{} of the first step's wait is taken for start-up",
                                           show_duration(sum.loading_ns - stake_ns)));
  }
  return finding;
}

void report_steps(const shim::Report& report, std::span<const Steps* const> processes) {
  std::vector<Step> steps;
  for (const Steps* process : processes) {
    append(steps, process->all());
  }
  Step mean = sum_of(steps);
  for (int64_t* sum : {&mean.time.end_ns, &mean.loading_ns, &mean.compute_ns,
                       &mean.communication_ns, &mean.copy_ns, &mean.stalled_ns}) {
    *sum /= std::ssize(steps);
  }
  const auto length = [](const Step& step) { return step.time.length_ns(); };
  const char* ended_by = processes.front()->ended_by();
  report.note(fmt::format(
      "{}{} of {}{}{}:", count_of(steps.size(), "step", "steps"),
      processes.size() > 1 ? fmt::format(" in {} processes", processes.size()) : "",
      show_duration(length(mean)),
      steps.size() > 1 ? fmt::format(" on average ({} to {})",
                                     show_duration(length(std::ranges::min(steps, {}, length))),
                                     show_duration(length(std::ranges::max(steps, {}, length))))
                       : "",
      ended_by != nullptr ? ", up to the end of " + shortened(ended_by) : ""));
  report.object("steps", [&] {
    report.count({"count", "steps", SHIM_DETAIL}, steps.size());
    report.time({"mean_ns", "mean step", SHIM_DETAIL, "steps_mean_ns"}, length(mean));
    add_parts(report, mean);
    if (ended_by != nullptr) {
      report.add("ended_by", ended_by);
    }
    report.table({"each", "Each step", SHIM_ORDERED | SHIM_EXTRA}, steps, [&](const Step& step) {
      report.name({"name", "step"}, step.name);
      add_rank_and_pid(report, *step.process, SHIM_IF_VARIED);
      report.value({"start_ns", "from"}, SHIM_UNIT_MOMENT_NS, step.time.start_ns);
      report.time({"time_ns", SHIM_WEIGHS}, length(step));
      add_parts(report, step);
      if (step.has_loader) {
        report.time({"in_loader_ns", SHIM_DETAIL}, step.in_loader_ns);
      }
    });
  });
  if (mean.host_ns() > length(mean) / 2) {
    report.note(
        "  the host bounds a step; 'shim_ctl report --show functions,paths' shows its work");
  }
}

}  // namespace trace_analyzer::workload
