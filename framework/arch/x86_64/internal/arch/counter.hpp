// The counter that <shim/writer.h> reads as a clock.
#pragma once

#include <cpuid.h>

namespace shim::arch {

// Whether it runs at one rate in every power state.
inline bool has_steady_counter() {
  constexpr unsigned kPowerManagementLeaf = 0x80000007;
  constexpr unsigned kInvariantCounterBit = 1U << 8;
  unsigned unused = 0;
  unsigned features = 0;
  __cpuid(kPowerManagementLeaf, unused, unused, unused, features);
  return (features & kInvariantCounterBit) != 0;
}

}  // namespace shim::arch
