// A line from ticks to nanoseconds that was chosen before the run ended, so that its events could
// be read early. The manifest stores it, and later readers then give the same times.
#pragma once

#include <optional>

#include "base/json.hpp"
#include "capture/format/clock.hpp"

namespace shim::capture {

constexpr const char* kPinnedClockKey = "clock";

struct PinnedClock {
  // Nothing unless it is a sound one.
  static std::optional<PinnedClock> from_json(const Json& stored);
  Json json() const;

  ClockFit fit() const;

  // How far the line is from an anchor, as a share of what it may be: a microsecond, and a
  // millionth of the time since `first`. The system corrects its own clock by as much.
  double error_at(const Anchor& anchor) const;

  Anchor first;
  Anchor second;
  int64_t origin_unix_ns;  // the run's start
};

}  // namespace shim::capture
