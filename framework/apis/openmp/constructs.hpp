// The OpenMP constructs, as the functions that plugins see.
#pragma once

#include <shim/source.h>

#include "apis/written/described.hpp"

namespace shim::written {

inline constexpr const char* kApi = "openmp";

enum Construct : uint8_t {
  kParallel,
  kImplicitTask,
  kLoop,
  kSections,
  kSingle,
  kMasked,
  kTaskloop,
  kTask,
  kBarrier,
  kJoin,
  kTaskwait,
  kTaskgroup,
  kCritical,
  kOrdered,
  kAtomic,
  kLock,
  kConstructCount
};

// It comes first in each, and counts a process's parallel regions from 1.
inline constexpr Word kRegion{"region"};
inline constexpr Signature kRegionWords{kRegion, kPlace, {"cpus"}};
inline constexpr Signature kThreadWords{kRegion, {"thread"}, {"threads"}};
inline constexpr Signature kConstructWords{kRegion, kPlace};
inline constexpr Signature kBarrierWords{kRegion, kPlace, {"thread"}};
inline constexpr Signature kLockWords{kRegion, kPlace, kSince};

inline constexpr std::array<shim_function, kConstructCount> kConstructs{
    describe(kApi, "omp parallel", SHIM_KIND_COMPUTE, kRegionWords),
    describe(kApi, "omp implicit task", SHIM_KIND_COMPUTE, kThreadWords),
    describe(kApi, "omp for", SHIM_KIND_COMPUTE, kConstructWords),
    describe(kApi, "omp sections", SHIM_KIND_COMPUTE, kConstructWords),
    describe(kApi, "omp single", SHIM_KIND_COMPUTE, kConstructWords),
    describe(kApi, "omp masked", SHIM_KIND_COMPUTE, kConstructWords),
    describe(kApi, "omp taskloop", SHIM_KIND_COMPUTE, kConstructWords),
    describe(kApi, "omp task", SHIM_KIND_COMPUTE, kConstructWords),
    describe(kApi, "omp barrier", SHIM_KIND_SYNC, kBarrierWords),
    describe(kApi, "omp join", SHIM_KIND_SYNC, kConstructWords),
    describe(kApi, "omp taskwait", SHIM_KIND_SYNC, kConstructWords),
    describe(kApi, "omp taskgroup", SHIM_KIND_SYNC, kConstructWords),
    describe(kApi, "omp critical", SHIM_KIND_SYNC, kConstructWords),
    describe(kApi, "omp ordered", SHIM_KIND_SYNC, kConstructWords),
    describe(kApi, "omp atomic", SHIM_KIND_SYNC, kConstructWords),
    describe(kApi, "omp lock", SHIM_KIND_SYNC, kLockWords)};

inline constinit std::array<shim_binding, kConstructCount> bindings = [] {
  std::array<shim_binding, kConstructCount> made{};
  for (size_t index = 0; index < made.size(); ++index) {
    made[index].function = &kConstructs[index];
  }
  return made;
}();

}  // namespace shim::written
