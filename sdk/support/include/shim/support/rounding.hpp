// Rounding without libm, which a plugin would otherwise bring into the program.
#pragma once

#include <cstdint>

namespace shim {

// As llround. It is 0 where that has no result.
inline int64_t nearest_integer(long double value) {
  const long double shifted = value + (value < 0 ? -0.5L : 0.5L);
  return shifted > INT64_MIN && shifted < INT64_MAX ? static_cast<int64_t>(shifted) : 0;
}

// As ceil.
inline double round_up(double value) {
  constexpr double kAlwaysWhole = 0x1p52;
  const double whole = value > -kAlwaysWhole && value < kAlwaysWhole
                           ? static_cast<double>(static_cast<int64_t>(value))
                           : value;
  return whole < value ? whole + 1 : whole;
}

}  // namespace shim
