// A run's time off the CPU, summed as it is read.
#pragma once

#include <map>
#include <shim/run.hpp>
#include <string_view>

#include "tools/merging.hpp"

namespace trace_analyzer::samples {

struct WaitSpot {
  auto operator<=>(const WaitSpot&) const = default;

  bool is_blocked() const;

  const shim_frame* stack = nullptr;
  std::string_view cause;  // as in <shim/waits.h>
};

struct ThreadTally {
  struct Sum {
    int64_t time_ns = 0;
    int64_t joined_ns = 0;
  };

  const shim_track* track = nullptr;
  bool is_helper = false;
  int64_t cpu_ns = 0;
  int64_t off_ns = 0;
  std::map<WaitSpot, Sum> spots;
  // Where it was blocked last, and whether it never woke there.
  WaitSpot latest;
  bool is_unfinished = false;
  // The wait after which it did no more than it takes to end, if there is one.
  WaitSpot final;
  int64_t cpu_after_ns = 0;
  int64_t blocked_after_ns = 0;
};

class WaitTally {
 public:
  void add(const shim_event& event) {
    if (event.type == SHIM_EVENT_INSTANT) {
      add_instant(event);
    }
  }

  // No process is in both.
  void merge(WaitTally&& other);

  ByTrack<ThreadTally> threads;
  bool has_waits = false;

 private:
  void add_instant(const shim_event& event);
};

}  // namespace trace_analyzer::samples
