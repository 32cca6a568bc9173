// A trace that is held in memory as begins, ends, instants and counters, in any order.
#pragma once

#include "capture/reader/event_source.hpp"

namespace shim {

enum class Phase : uint8_t { kBegin, kEnd, kInstant, kCounter };

// What many marks have in common. Its texts are interned.
struct MarkSubject {
  const shim_track* track = nullptr;
  const shim_name* name = nullptr;
  uint16_t kind = SHIM_KIND_UNKNOWN;
  uint32_t flags = 0;  // shim_event_flag
  bool is_call = false;
  int64_t pair = 0;  // an end closes a begin with its track, name and pair
  std::vector<shim_attribute> attributes;
};

struct Mark {
  int64_t time_ns;
  double value;
  uint32_t subject;
  Phase phase;
};

// Sets the run's start to the earliest mark, and warns of marks without a partner.
std::unique_ptr<EventSource> pair_marks(std::vector<MarkSubject> subjects, std::vector<Mark> marks,
                                        const Path& origin, RunFacts& facts);

}  // namespace shim
