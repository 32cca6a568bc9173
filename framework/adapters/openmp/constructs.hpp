// The OpenMP constructs, as the functions that plugins see.
#pragma once

#include <shim/source.h>

#include <shim/openmp.hpp>
#include <shim/support/described.hpp>

namespace shim::written {

using namespace openmp;

// It comes first in each, and counts a process's parallel regions from 1.
inline constexpr Word kRegion{"region"};
inline constexpr Signature kRegionWords{kRegion, kPlace, {"cpus"}};
inline constexpr Signature kThreadWords{kRegion, {"thread"}, {"threads"}};
inline constexpr Signature kConstructWords{kRegion, kPlace};
inline constexpr Signature kBarrierWords{kRegion, kPlace, {"thread"}};
inline constexpr Signature kLockWords{kRegion, kPlace, kSince};

constexpr const Signature& signature_of(Construct construct) {
  switch (construct) {
    case kParallel:
      return kRegionWords;
    case kImplicitTask:
      return kThreadWords;
    case kBarrier:
      return kBarrierWords;
    case kLock:
      return kLockWords;
    default:
      return kConstructWords;
  }
}

inline constexpr auto kConstructs = [] {
  std::array<shim_function, kFunctionNames.size()> made{};
  for (size_t index = 0; index < made.size(); ++index) {
    const auto construct = static_cast<Construct>(index);
    made[index] = describe(kApi, kFunctionNames[index],
                           is_wait(construct) ? SHIM_KIND_SYNC : SHIM_KIND_COMPUTE,
                           signature_of(construct), traits_of(construct));
  }
  return made;
}();

inline constinit auto bindings = [] {
  std::array<shim_binding, kConstructs.size()> made{};
  for (size_t index = 0; index < made.size(); ++index) {
    made[index].function = &kConstructs[index];
  }
  return made;
}();

}  // namespace shim::written
