// The clock that devices' work is timed on, and its tie to a clock of ticks.
#pragma once

#include <chrono>
#include <cstdint>

namespace shim {

inline int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// One moment on both clocks. Events that share it keep their distances to the nanosecond.
struct ClockAnchor {
  // The tightest of a few tries. The ticks are read last, so that work never seems too early.
  template <class TickClock>
  static ClockAnchor read(const TickClock& clock) {
    ClockAnchor best;
    int64_t narrowest = INT64_MAX;
    for (int attempt = 0; attempt < 3; ++attempt) {
      const int64_t before_ns = now_ns();
      const ClockAnchor anchor{clock.now(), before_ns};
      if (const int64_t width = now_ns() - before_ns; width < narrowest) {
        narrowest = width;
        best = anchor;
      }
    }
    return best;
  }

  uint64_t ticks = 0;
  int64_t time_ns = 0;
};

}  // namespace shim
