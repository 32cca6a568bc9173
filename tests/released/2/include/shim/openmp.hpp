// The functions of the API "openmp". They are the constructs that its runtime reports.
#pragma once

#include <shim/traits.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace shim::openmp {

inline constexpr const char* kApi = "openmp";

// A mark: the program's libgomp has started a thread, so it runs regions that are not recorded.
inline constexpr const char* kUnrecordedTeam = "omp unrecorded team";

// Captures hold the names, and never these numbers.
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
  kLock
};

inline constexpr std::array<const char*, kLock + 1> kFunctionNames{
    "omp parallel", "omp implicit task", "omp for",      "omp sections",
    "omp single",   "omp masked",        "omp taskloop", "omp task",
    "omp barrier",  "omp join",          "omp taskwait", "omp taskgroup",
    "omp critical", "omp ordered",       "omp atomic",   "omp lock"};

// Without its "omp ".
constexpr std::string_view keyword_of(Construct construct) {
  return std::string_view(kFunctionNames[construct]).substr(4);
}

inline std::optional<Construct> construct_named(std::string_view function) {
  const auto* found = std::ranges::find(kFunctionNames, function);
  return found != kFunctionNames.end()
             ? std::optional(static_cast<Construct>(found - kFunctionNames.begin()))
             : std::nullopt;
}

constexpr bool is_wait(Construct construct) { return construct >= kBarrier; }
constexpr bool is_task_wait(Construct construct) {
  return construct == kTaskwait || construct == kTaskgroup;
}
constexpr bool is_lock_wait(Construct construct) { return construct >= kCritical; }

constexpr uint64_t traits_of(Construct construct) {
  const uint64_t wait =
      is_lock_wait(construct) ? SHIM_TRAIT_WAITS_FOR_LOCK : SHIM_TRAIT_WAITS_FOR_THREAD;
  return SHIM_TRAIT_REGION | (construct != kParallel ? uint64_t{SHIM_TRAIT_WITHIN_REGION} : 0) |
         (is_wait(construct) ? wait : 0);
}

}  // namespace shim::openmp
