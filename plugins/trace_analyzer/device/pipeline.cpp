#include "device/pipeline.hpp"

#include <fmt/format.h>

#include "device/wording.hpp"
#include "tools/rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

// The pairs grow with the square of this.
constexpr size_t kMostKernelsPaired = 32;

int64_t saturated(long double nanoseconds) {
  return static_cast<int64_t>(std::min<long double>(nanoseconds, INT64_MAX));
}

}  // namespace

bool WarmUp::cuts(const Task& task, const WorkSpan& span) {
  if (runs_ == 0) {
    return false;
  }
  if (cut_tasks_.contains(span.task)) {
    return true;
  }
  uint64_t& count = counts_[{task.device, task.operation_name(), task.track->unit}];
  if (count == runs_) {
    return false;
  }
  ++count;
  ++cut_runs_;
  if (!task.is_shared) {
    cut_tasks_.insert(span.task);
  }
  return true;
}

void Pipeline::add(const Task& task, const WorkSpan& span) {
  all_.add(span.time);
  sum_ns_ += static_cast<long double>(span.time.length_ns());
  if (span.kind == SHIM_KIND_COMPUTE) {
    const auto [entry, is_new] = kernels_.try_emplace(task.operation_name());
    if (is_new) {
      entry->second.name = entry->first;
    }
    entry->second.active.add(span.time);
    entry->second.times.add(span.time);
  }
}

void Pipeline::finish() {
  std::vector<const Kernel*> kernels;
  kernels.reserve(kernels_.size());
  for (const auto& [name, kernel] : kernels_) {
    kernels.push_back(&kernel);
  }
  std::ranges::sort(kernels, {}, [](const Kernel* kernel) {
    return std::pair(-kernel->active.length_ns(), kernel->name);
  });
  kernels.resize(std::min(kernels.size(), kMostKernelsPaired));
  for (size_t first = 0; first < kernels.size(); ++first) {
    for (size_t second = first + 1; second < kernels.size(); ++second) {
      if (const int64_t length_ns = kernels[second]->times.overlap_ns(kernels[first]->times)) {
        overlaps_.push_back({kernels[first], kernels[second], length_ns});
      }
    }
  }
  std::ranges::stable_sort(overlaps_, std::greater(), &Overlap::length_ns);
}

void Pipeline::report(const shim::Report& report, const WarmUp& warm_up) const {
  report.add("warm_up", warm_up.runs());
  report.add("cut_runs", warm_up.cut_runs());
  report.add("end_to_end_ns", all_.extent().length_ns());
  report.add("busy_ns", all_.length_ns());
  report.add("sum_ns", saturated(sum_ns_));
  if (warm_up.runs() != 0) {
    report.note(fmt::format("the warm-up cut leaves out each operation's first {}, {} in all{}",
                            count_of(warm_up.runs(), "run", "runs"), show_count(warm_up.cut_runs()),
                            all_.count() == 0 ? ", and nothing is left" : ""));
  }
  if (all_.count() != 0) {
    report.note(
        fmt::format("end to end {}, from the first start to the last end; the runs add up to {}",
                    show_duration(all_.extent().length_ns()), show_duration(saturated(sum_ns_))));
  }
  report.table(
      {"overlaps", "Kernels that ran at once", SHIM_SORTED | SHIM_UNCOMPARED}, overlaps_,
      [&](const Overlap& overlap) {
        report.value({"first", "kernel", SHIM_NAMES}, SHIM_UNIT_KERNEL, overlap.first->name);
        report.value({"second", "ran beside"}, SHIM_UNIT_KERNEL, overlap.second->name);
        report.time({"overlap_ns", SHIM_WEIGHS}, overlap.length_ns);
        report.ratio({"second_share", "of the second"},
                     static_cast<double>(overlap.length_ns) /
                         static_cast<double>(overlap.second->active.length_ns()));
      });
  if (overlaps_.empty() && kernels_.size() > 1 && kernels_.size() <= kMostKernelsPaired) {
    report.note("  no two different kernels overlap");
  }
}

}  // namespace trace_analyzer
