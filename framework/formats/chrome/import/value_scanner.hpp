// Finds where a JSON object, array or string ends, which simdjson must know before it parses one.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "arch/vectors.hpp"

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
  static constexpr size_t kBlockBytes = arch::kSearchedBytes;

  size_t scan_block(const char* block) {
    if (arch::find_in_block(block, '\\') != 0) {
      size_t done = 0;
      while (done < kBlockBytes && !is_over_) {
        done += scan_character(block[done]);
      }
      return done;
    }
    // Each quote flips all the bits from its own upwards.
    uint64_t quoted = arch::find_in_block(block, '"') ^ (is_quoted_ ? 1 : 0);
    for (size_t shift = 1; shift < kBlockBytes; shift *= 2) {
      quoted ^= quoted << shift;
    }
    is_quoted_ = quoted >> (kBlockBytes - 1) != 0;
    constexpr char kCurly = '{' ^ '[';
    const uint64_t opening = arch::find_in_block(block, '{', kCurly);
    for (uint64_t rest = (opening | arch::find_in_block(block, '}', kCurly)) & ~quoted; rest != 0;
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
