// Sums of figures from a capture.
#pragma once

#include <algorithm>
#include <cstdint>

namespace trace_analyzer {

// A damaged capture may hold any durations, and unsigned sums cannot overflow.
inline void add_to(int64_t& sum, int64_t amount) {
  sum = static_cast<int64_t>(static_cast<uint64_t>(sum) + static_cast<uint64_t>(amount));
}

// For durations, whose sums can then be added to and taken from each other.
inline void add_capped(int64_t& sum_ns, int64_t amount_ns) {
  constexpr int64_t kLongestNs = int64_t{1} << 60;
  sum_ns = std::min(sum_ns + amount_ns, kLongestNs);
}

// To the nearest whole number.
inline uint64_t mean_of(uint64_t sum, uint64_t count) {
  return count == 0 ? sum : sum / count + (sum % count >= count - count / 2 ? 1 : 0);
}

}  // namespace trace_analyzer
