// Finds where a JSON object, array or string ends, which simdjson must know before it parses one.
#pragma once

#include <emmintrin.h>

#include <bit>
#include <cstdint>
#include <string_view>

namespace shim::chrome {

class ValueScanner {
 public:
  static constexpr int kDeepest = 128;

  // Takes the value's text piece by piece, and returns how much of this piece belongs to it.
  size_t scan(std::string_view text) {
    size_t done = 0;
    while (done < text.size() && !is_over_) {
      const bool is_block = text.size() - done >= kBlockBytes && depth_ > 0 && !is_escaped_;
      done += is_block ? scan_block(&text[done]) : scan_character(text[done]);
    }
    return done;
  }

  bool is_over() const { return is_over_; }
  bool is_too_deep() const { return depth_ > kDeepest; }

 private:
  static constexpr size_t kBlockBytes = 64;

  // A bit for each character that is `wanted`, but for the `ignored` bits.
  static uint64_t find(const char* block, char wanted, char ignored = 0) {
    uint64_t found = 0;
    for (size_t at = 0; at < kBlockBytes; at += sizeof(__m128i)) {
      const __m128i part = _mm_or_si128(
          _mm_loadu_si128(reinterpret_cast<const __m128i*>(block + at)), _mm_set1_epi8(ignored));
      found |= static_cast<uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(part, _mm_set1_epi8(wanted))))
               << at;
    }
    return found;
  }

  size_t scan_block(const char* block) {
    if (find(block, '\\') != 0) {
      size_t done = 0;
      while (done < kBlockBytes && !is_over_) {
        done += scan_character(block[done]);
      }
      return done;
    }
    // Each quote flips all the bits from its own upwards.
    uint64_t quoted = find(block, '"') ^ (is_quoted_ ? 1 : 0);
    for (size_t shift = 1; shift < kBlockBytes; shift *= 2) {
      quoted ^= quoted << shift;
    }
    is_quoted_ = quoted >> (kBlockBytes - 1) != 0;
    constexpr char kCurly = '{' ^ '[';
    const uint64_t opening = find(block, '{', kCurly);
    for (uint64_t rest = (opening | find(block, '}', kCurly)) & ~quoted; rest != 0;
         rest &= rest - 1) {
      const int at = std::countr_zero(rest);
      depth_ += (opening >> at & 1) != 0 ? 1 : -1;
      if (depth_ == 0 || is_too_deep()) {
        is_over_ = true;
        return static_cast<size_t>(at) + 1;
      }
    }
    return kBlockBytes;
  }

  size_t scan_character(char character) {
    if (is_escaped_) {
      is_escaped_ = false;
    } else if (character == '"') {
      is_quoted_ = !is_quoted_;
    } else if (is_quoted_) {
      is_escaped_ = character == '\\';
    } else if (character == '{' || character == '[') {
      ++depth_;
    } else if (character == '}' || character == ']') {
      --depth_;
    }
    is_over_ = (depth_ == 0 && !is_quoted_) || is_too_deep();
    return 1;
  }

  int depth_ = 0;
  bool is_quoted_ = false;
  bool is_escaped_ = false;
  bool is_over_ = false;
};

}  // namespace shim::chrome
