// The capture's clock, and the way from its ticks to nanoseconds.
#pragma once

#include <shim/writer.h>

#include <algorithm>

#include "capture/format/format.hpp"

namespace shim::capture {

// The CPU's counter if it runs at one rate in every power state.
shim_clock fastest_clock();

Anchor read_anchor(shim_clock clock);

// So that any two dates of a damaged run can be added or subtracted. The bounds are 1823 and 2116.
inline int64_t bounded_date(int64_t unix_ns) {
  return std::clamp(unix_ns, -INT64_MAX / 2, INT64_MAX / 2);
}

// One straight line through the outermost anchors of all processes that share a clock, so that
// their events keep their order.
class ClockFit {
 public:
  void add(const Anchor& anchor);

  // Call this after the last `add`. Times then count from that moment.
  void set_origin(int64_t unix_ns);

  // After that: adds `offset_ns + drift * t` to every time t.
  void correct(double offset_ns, double drift);

  int64_t earliest_ns() const { return static_cast<int64_t>(offset_ns_); }
  int64_t earliest_unix_ns() const { return bounded_date(earliest_.unix_ns); }

  int64_t duration_ns(uint64_t ticks) const {
    __extension__ using Wide = __int128;
    return static_cast<int64_t>(Wide{static_cast<int64_t>(ticks)} * scaled_ns_per_tick_ >>
                                kScaleBits);
  }

  int64_t time_ns(uint64_t ticks) const {
    return static_cast<int64_t>(offset_ns_ +
                                static_cast<uint64_t>(duration_ns(ticks - earliest_.ticks)));
  }

  // False only in a damaged file, where the times of that stretch would wrap around.
  bool is_steady(uint64_t from_ticks, uint64_t ticks) const {
    const auto from = static_cast<int64_t>(from_ticks - earliest_.ticks);
    return from < INT64_MAX - static_cast<int64_t>(ticks);
  }

 private:
  static constexpr int kScaleBits = 48;

  Anchor earliest_{};
  Anchor latest_{};
  int64_t scaled_ns_per_tick_ = 0;
  uint64_t offset_ns_ = 0;
};

}  // namespace shim::capture
