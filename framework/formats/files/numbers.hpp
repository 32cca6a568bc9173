// Numbers in the text of other tools' traces.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace shim {

// Nothing unless all of the text is one.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  return failure == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

inline std::optional<int64_t> whole_number(std::string_view text) {
  return parse_number<int64_t>(text);
}

// From microseconds, by their digits, since a double cannot hold today's date to the nanosecond.
// Nothing unless it is a number that fits.
std::optional<int64_t> nanoseconds_of(std::string_view microseconds);

}  // namespace shim
