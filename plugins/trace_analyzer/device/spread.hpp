// The exact statistics of some durations.
#pragma once

#include <shim/run.hpp>

namespace trace_analyzer::device {

struct Spread {
  Spread() = default;
  // None may be negative.
  explicit Spread(std::vector<int64_t> durations_ns);

  // Adds cells for all but the sum, or nothing if there were no durations.
  void report(const shim::Report& report, uint32_t mean_flags) const;

  size_t count = 0;
  int64_t sum_ns = 0;
  int64_t min_ns = 0;
  int64_t mean_ns = 0;
  int64_t p50_ns = 0;
  int64_t p90_ns = 0;
  int64_t p99_ns = 0;
  int64_t max_ns = 0;
};

}  // namespace trace_analyzer::device
