// The two string formats that a scheme can ask for. Shim validates with these same functions.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace shim {

// All of the text, which may have spaces around it.
inline std::optional<uint64_t> parse_whole_number(std::string_view text, int base = 10) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  uint64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, base);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

// The format "byte_size": a decimal or 0x-prefixed count above zero. Throws std::invalid_argument.
inline uint64_t parse_byte_size(std::string_view text) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  const auto size = parse_whole_number(text.substr(is_hex ? 2 : 0), is_hex ? 16 : 10);
  if (!size || *size == 0) {
    throw std::invalid_argument("expected a size in bytes above zero, such as 0x8000000, found '" +
                                std::string(text) + "'");
  }
  return *size;
}

// The format "ranges": invocations counted from 1, as in "1-3,4,10-12". "5-" has no end.
class Ranges {
 public:
  static constexpr uint64_t kEndless = UINT64_MAX;

  struct Range {
    uint64_t first;
    uint64_t last;
  };

  // Throws std::invalid_argument. Ranges that overlap become one.
  explicit Ranges(std::string_view text) {
    std::vector<Range> given;
    for (size_t begin = 0; begin <= text.size();) {
      const size_t end = std::min(text.find(',', begin), text.size());
      given.push_back(parse(text.substr(begin, end - begin)));
      begin = end + 1;
    }
    std::ranges::sort(given, {}, &Range::first);
    for (const Range& range : given) {
      if (ranges_.empty() || range.first > ranges_.back().last) {
        ranges_.push_back(range);
      } else {
        ranges_.back().last = std::max(ranges_.back().last, range.last);
      }
    }
  }

  // The range that holds the invocation, or null.
  const Range* find(uint64_t invocation) const {
    const auto range = std::ranges::lower_bound(ranges_, invocation, {}, &Range::last);
    return range != ranges_.end() && range->first <= invocation ? &*range : nullptr;
  }

  // The largest number that was written.
  uint64_t largest() const {
    return ranges_.back().last == kEndless ? ranges_.back().first : ranges_.back().last;
  }

 private:
  static Range parse(std::string_view text) {
    const size_t dash = text.find('-');
    const std::optional<uint64_t> first = parse_whole_number(text.substr(0, dash));
    std::optional<uint64_t> last = first;
    if (dash != std::string_view::npos) {
      const bool is_open = text.find_first_not_of(' ', dash + 1) == std::string_view::npos;
      last = is_open ? kEndless : parse_whole_number(text.substr(dash + 1));
    }
    if (!first || !last) {
      throw std::invalid_argument("expected ranges such as 1-3,4,10-12, found '" +
                                  std::string(text) + "'");
    }
    if (*last < *first || *last == 0) {
      throw std::invalid_argument("the range '" + std::string(text) + "' is empty" +
                                  (*last == 0 ? ": invocations count from 1" : ""));
    }
    return {std::max<uint64_t>(*first, 1), *last};
  }

  std::vector<Range> ranges_;
};

}  // namespace shim
