// Sums of figures from a capture.
#pragma once

#include <cstdint>

namespace trace_analyzer {

// A damaged capture may hold any durations, and unsigned sums cannot overflow.
inline void add_to(int64_t& sum, int64_t amount) {
  sum = static_cast<int64_t>(static_cast<uint64_t>(sum) + static_cast<uint64_t>(amount));
}

}  // namespace trace_analyzer
