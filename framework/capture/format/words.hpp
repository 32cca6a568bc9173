// Reading the words of a chunk: records, and what the word of a call holds.
#pragma once

#include <shim/record.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

#include "capture/format/format.hpp"

namespace shim::capture {

inline uint16_t code_of(uint64_t first_word) { return static_cast<uint16_t>(first_word); }
inline uint32_t b_of(uint64_t first_word) { return static_cast<uint32_t>(first_word >> 32); }

inline size_t words_of(uint64_t first_word) {
  return code_of(first_word) >= SHIM_FIRST_RECORD_WITH_BODY ? 1 + (first_word >> 16 & 0xFFFF) : 1;
}

// Takes the first record, which is cut short if `words` is.
inline std::span<const uint64_t> take_record(std::span<const uint64_t>& words) {
  const std::span record = words.first(std::min(words_of(words.front()), words.size()));
  words = words.subspan(record.size());
  return record;
}

inline std::span<const uint64_t> words_in(const ChunkHeader& chunk) {
  return {reinterpret_cast<const uint64_t*>(&chunk + 1), (chunk.bytes - sizeof chunk) / 8};
}

inline bool is_sound(const ChunkHeader& header) {
  return header.magic == kChunkMagic && header.bytes != 0 && header.bytes % kBlockBytes == 0 &&
         header.bytes <= kLargestChunkBytes;
}

// Nothing if the record is too short.
template <class Body>
std::optional<Body> body_of(std::span<const uint64_t> record) {
  if (record.size_bytes() <= sizeof(Body)) {
    return std::nullopt;
  }
  Body body{};
  std::memcpy(&body, &record[1], sizeof body);
  return body;
}

inline bool is_call(uint64_t word) { return code_of(word) <= SHIM_MAX_FUNCTION_ID; }
inline uint64_t gap_of(uint64_t call) { return call >> 16 & ((1U << SHIM_CALL_TICK_BITS) - 1); }
// One more than its duration, or 0 if it is open.
inline uint64_t length_of(uint64_t call) { return call >> (16 + SHIM_CALL_TICK_BITS); }

inline bool begins_with_wide_call(std::span<const uint64_t> words) {
  return words.size() >= 2 && code_of(words[0]) == SHIM_RECORD_WIDE_ID &&
         code_of(words[1]) == SHIM_MAX_FUNCTION_ID;
}

}  // namespace shim::capture
