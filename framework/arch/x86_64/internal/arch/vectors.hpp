// Searching text with vector instructions.
#pragma once

#include <emmintrin.h>

#include <cstddef>
#include <cstdint>

namespace shim::arch {

constexpr size_t kSearchedBytes = 64;

// A bit for each character that is `wanted`, but for the `ignored` bits.
inline uint64_t find_in_block(const char* block, char wanted, char ignored = 0) {
  uint64_t found = 0;
  for (size_t at = 0; at < kSearchedBytes; at += sizeof(__m128i)) {
    const __m128i part = _mm_or_si128(_mm_loadu_si128(reinterpret_cast<const __m128i*>(block + at)),
                                      _mm_set1_epi8(ignored));
    found |= static_cast<uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(part, _mm_set1_epi8(wanted))))
             << at;
  }
  return found;
}

constexpr size_t kShortSearchBytes = sizeof(__m128i);

// A bit for each of that many characters that is one of the two.
inline uint32_t find_either(const char* block, char one, char other) {
  const __m128i part = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block));
  return static_cast<uint32_t>(_mm_movemask_epi8(_mm_or_si128(
      _mm_cmpeq_epi8(part, _mm_set1_epi8(one)), _mm_cmpeq_epi8(part, _mm_set1_epi8(other)))));
}

}  // namespace shim::arch
