// The part of a run that a user asks about.
#pragma once

#include "capture/reader/event_source.hpp"

namespace shim {

struct EventFilter {
  struct Ranks {
    uint64_t first;
    uint64_t last;
  };

  std::string text;  // as the user gave it; empty if it lets everything pass
  int64_t from_ns = 0;
  int64_t to_ns = INT64_MAX;
  int64_t last_ns = 0;  // if not 0, only that long before the end of the rest
  // Of the run's windows, as a rank's number is of its ranks. {0, 0} is the last.
  std::optional<Ranks> windows;
  int64_t min_duration_ns = 0;
  std::vector<Ranks> ranks;
  Strings threads;  // globs of ids, or of the names of threads and lanes
  Strings names;    // globs
};

// Events that cross an end of the window are cut there. Throws an Error if no rank passes, or
// the run lacks a window that is asked for.
std::unique_ptr<EventSource> filter_events(std::unique_ptr<EventSource> source, EventFilter filter,
                                           RunFacts& facts);

}  // namespace shim
