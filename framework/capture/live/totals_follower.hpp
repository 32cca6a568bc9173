// Follows a stream of totals. They are updated in place, so it reads all each time for their
// growth.
#pragma once

#include <deque>
#include <utility>

#include "capture/live/live_file.hpp"

namespace shim::live {

// A counter that is read while it is written may seem to go back.
inline uint64_t take_growth(uint64_t& seen, uint64_t now) {
  return now > seen ? now - std::exchange(seen, now) : 0;
}

inline bool is_totals_code(uint16_t code) {
  return code == SHIM_RECORD_SUMS || code == SHIM_RECORD_TOTALS || code == SHIM_RECORD_SHARE;
}

class TotalsFollower {
 public:
  struct Total {
    Figures figures;
    uint64_t entered = 0;
    uint64_t changed_ticks = 0;
  };

  // Adds to `all` what is new in the stream's chunks.
  void read(const LiveFile& file, const std::deque<Place>& chunks, uint64_t now_ticks, Sums& all);

  // By function id.
  const std::map<uint32_t, Total>& seen() const { return seen_; }

 private:
  std::map<uint32_t, Total> seen_;
};

}  // namespace shim::live
