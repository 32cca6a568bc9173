// What a leak check has found, over all processes.
#pragma once

#include <shim/events.h>

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace trace_analyzer::leaks {

// In the order of the report. The first four are faults.
enum State {
  kReleasedTwice,
  kLost,
  kNotReleased,
  kIndirectlyLost,
  kPossiblyLost,
  kUndetermined,
  kReachable,
  kAtPeak
};

constexpr bool is_fault(State state) { return state < kPossiblyLost; }

struct StateName {
  const char* key;
  const char* label;
};

constexpr std::array<StateName, kAtPeak + 1> kStateNames{{{"released_twice", "released twice"},
                                                          {"lost", "lost"},
                                                          {"not_released", "not released"},
                                                          {"indirectly_lost", "indirectly lost"},
                                                          {"possibly_lost", "possibly lost"},
                                                          {"undetermined", "undetermined"},
                                                          {"reachable", "reachable"},
                                                          {"at_peak", "at the peak"}}};

struct Amount {
  uint64_t count = 0;
  uint64_t bytes = 0;

  Amount& operator+=(const Amount& other) {
    count += other.count;
    bytes += other.bytes;
    return *this;
  }
};

// A call of `function`. The stack may be null.
struct Origin {
  const char* function = "";
  const shim_frame* stack = nullptr;
};

// The handles of one kind, state and stack.
struct Leak {
  State state;
  std::string_view kind;
  Origin origin;
  Origin acquisition{};  // of one that is released twice
  Amount amount{};
  std::set<const shim_process*> processes{};
  std::set<std::string_view> paths{};  // of descriptors
};

struct KindTotals {
  uint64_t acquired = 0;
  Amount peak;  // the highest of any one process
  std::array<Amount, kAtPeak> states{};
  Amount suppressed;
};

using NamedAmounts = std::vector<std::pair<std::string, Amount>>;

// Each list has the gravest and largest first.
struct Findings {
  std::vector<std::string> warnings;
  bool has_lost_events = false;
  std::map<std::string_view, KindTotals> kinds;
  std::vector<Leak> leaks;
  std::vector<Leak> reachable;
  std::vector<Leak> at_peak;
  NamedAmounts libraries;     // of the leaks that are faults, less the second releases
  NamedAmounts suppressions;  // in the order given

  // Over all kinds.
  Amount total(State state) const;
  Amount suppressed() const;
};

// The innermost frame outside the C and C++ libraries, which allocate for their callers.
const shim_frame& responsible_frame(const shim_frame& stack);

// The file name of that frame's module.
std::string_view library_of(const Origin& origin);

// The frame to look at first: the program's own, if the stack reaches one.
const shim_frame& telling_frame(const shim_frame& stack);

}  // namespace trace_analyzer::leaks
