// When a host's latest windows began and ended, for totals, which a reader cannot cut to them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace shim::capture {

struct WindowEdges {
  static constexpr uint32_t kKept = 256;

  // How much of a call fell between windows. `latest` is the number of the latest edge.
  uint64_t gap_ticks(uint32_t latest, uint64_t start, uint64_t end) const {
    constexpr uint32_t kFirstStop = 3;
    uint64_t sum = 0;
    for (uint32_t edge = latest; edge >= kFirstStop && latest - edge < kKept && end > start;
         --edge) {
      const uint64_t from =
          std::clamp(__atomic_load_n(&ticks[edge % kKept], __ATOMIC_RELAXED), start, end);
      sum += edge % 2 != 0 ? end - from : 0;
      end = from;
    }
    return sum;
  }

  std::array<uint64_t, kKept> ticks{};  // by the edge's number, which is odd for a stop
};

}  // namespace shim::capture
