// What the word of a call holds.
#pragma once

#include <span>

#include "capture/format/forms.hpp"

namespace shim::capture {

inline uint16_t id_of(uint64_t call) { return static_cast<uint16_t>(call); }
inline bool is_call(uint64_t word) { return id_of(word) <= SHIM_MAX_FUNCTION_ID; }
inline uint64_t gap_of(uint64_t call) { return call >> 16 & ((1U << SHIM_CALL_TICK_BITS) - 1); }
// One more than its duration, or 0 if it is open.
inline uint64_t length_of(uint64_t call) { return call >> (16 + SHIM_CALL_TICK_BITS); }

inline bool begins_with_wide_call(std::span<const uint64_t> words) {
  return words.size() >= 2 && id_of(words[0]) == SHIM_RECORD_WIDE_ID &&
         id_of(words[1]) == SHIM_MAX_FUNCTION_ID;
}

}  // namespace shim::capture
