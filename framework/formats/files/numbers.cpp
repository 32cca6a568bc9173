#include "formats/files/numbers.hpp"

#include <algorithm>

namespace shim {
namespace {

bool is_digit(char character) { return character >= '0' && character <= '9'; }

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

bool take(std::string_view& text, char wanted) {
  const bool is_next = text.starts_with(wanted);
  text.remove_prefix(is_next ? 1 : 0);
  return is_next;
}

// Nearly all times have few enough digits to need no rounding, and no check at each.
std::optional<int64_t> plain_nanoseconds_of(std::string_view microseconds) {
  constexpr ptrdiff_t kMostWholeDigits = 16;
  const char* next = microseconds.begin();
  const char* const end = microseconds.end();
  uint64_t value = 0;
  for (; next != end && is_digit(*next); ++next) {
    value = value * 10 + static_cast<uint64_t>(*next - '0');
  }
  if (next == microseconds.begin() || next - microseconds.begin() > kMostWholeDigits) {
    return std::nullopt;
  }
  next += next != end && *next == '.' ? 1 : 0;
  for (int place = 0; place < 3; ++place) {
    value =
        value * 10 + (next != end && is_digit(*next) ? static_cast<uint64_t>(*next++ - '0') : 0);
  }
  return next == end && value < INT64_MAX / 2 ? std::optional(static_cast<int64_t>(value))
                                              : std::nullopt;
}

}  // namespace

std::optional<int64_t> nanoseconds_of(std::string_view microseconds) {
  if (const std::optional<int64_t> plain = plain_nanoseconds_of(microseconds)) {
    return plain;
  }
  constexpr int64_t kLargestExponent = 400;
  constexpr int64_t kLargestBeforeDigit = INT64_MAX / 10 - 1;
  std::string_view rest = microseconds;
  const bool is_negative = take(rest, '-');
  const std::string_view whole = take_digits(rest);
  const std::string_view fraction = take(rest, '.') ? take_digits(rest) : "";
  std::optional<int64_t> exponent = 0;
  if (take(rest, 'e') || take(rest, 'E')) {
    take(rest, '+');
    exponent = whole_number(rest);
  } else if (!rest.empty()) {
    return std::nullopt;
  }
  if (whole.empty() || !exponent) {
    return std::nullopt;
  }
  const auto digit = [&](size_t index) {
    return index < whole.size()                     ? whole[index] - '0'
           : index - whole.size() < fraction.size() ? fraction[index - whole.size()] - '0'
                                                    : 0;
  };
  const int64_t places =
      std::ssize(whole) + 3 + std::clamp(*exponent, -kLargestExponent, kLargestExponent);
  if (places < 0) {
    return 0;
  }
  int64_t nanoseconds = 0;
  for (size_t index = 0; index < static_cast<size_t>(places); ++index) {
    if (nanoseconds > kLargestBeforeDigit) {
      return std::nullopt;
    }
    nanoseconds = nanoseconds * 10 + digit(index);
  }
  nanoseconds += digit(static_cast<size_t>(places)) >= 5 ? 1 : 0;
  return is_negative ? -nanoseconds : nanoseconds;
}

}  // namespace shim
