// PyTorch runs a device's backward pass on threads of its own, while the caller waits in its
// ranges. This finds the range that each of their launches is made for, in one process.
#pragma once

#include <shim/events.h>

#include <map>
#include <unordered_map>
#include <vector>

#include "tools/intervals.hpp"

namespace trace_analyzer::device {

class BackwardPasses {
 public:
  struct Loan {
    uint32_t launch;
    uint32_t range_run;
  };

  void add_launch(const shim_event& call, uint32_t launch);

  // Whether a backward pass may have run for this range.
  bool may_wait(const shim_event& range);
  void add_range(const shim_event& range, uint32_t range_run);

  std::vector<Loan> take_loans();

 private:
  struct Range {
    Interval time;
    uint32_t run;
  };
  struct Thread {
    bool has_steps = false;
    size_t forward_launches = 0;
    std::vector<Range> ranges;
  };
  struct Launch {
    int64_t start_ns;
    uint32_t index;
    uint32_t thread;
  };

  bool is_within_pass(const shim_event& event);

  std::unordered_map<const shim_name*, bool> is_backward_;
  std::map<uint32_t, Thread> threads_;  // by their tracks' indices
  std::vector<Launch> launches_;
};

}  // namespace trace_analyzer::device
