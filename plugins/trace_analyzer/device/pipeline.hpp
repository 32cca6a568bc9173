// How long the work took from end to end, and which kernels ran at once.
#pragma once

#include <unordered_set>

#include "device/work.hpp"

namespace trace_analyzer {

// Leaves out the first runs of each operation on each device.
class WarmUp {
 public:
  explicit WarmUp(uint64_t runs) : runs_(runs) {}

  // Takes every span, in order of their starts.
  bool cuts(const Task& task, const WorkSpan& span);

  uint64_t runs() const { return runs_; }
  uint64_t cut_runs() const { return cut_runs_; }

 private:
  uint64_t runs_;
  uint64_t cut_runs_ = 0;
  std::map<std::tuple<uint32_t, const char*, const char*>, uint64_t> counts_;
  std::unordered_set<uint32_t> cut_tasks_;
};

class Pipeline {
 public:
  // In order of their starts.
  void add(const Task& task, const WorkSpan& span);

  // After the last span, and before what follows.
  void finish();

  void report(const shim::Report& report, const WarmUp& warm_up) const;

 private:
  struct Kernel {
    std::string_view name;
    Coverage active;
    IntervalSet times;
  };

  struct Overlap {
    const Kernel* first;
    const Kernel* second;
    int64_t length_ns;
  };

  Coverage all_;
  long double sum_ns_ = 0;
  std::unordered_map<const char*, Kernel> kernels_;
  std::vector<Overlap> overlaps_;  // the longest first
};

}  // namespace trace_analyzer
