// Reading a run's processes on several threads, with results that do not depend on their timing.
#pragma once

#include "capture/reader/crew.hpp"
#include "capture/reader/event_source.hpp"

namespace shim {

// Which processes are read together. The same run and cores always give the same.
struct Dealing {
  // Of all the run's processes, or only of `chosen`, which is in ascending order.
  Dealing(const EventSource& source, const RunFacts& facts, Cores cores,
          std::optional<std::span<const uint32_t>> chosen = std::nullopt);

  std::vector<std::vector<uint32_t>> shares;  // at least one; each in ascending order
  size_t threads = 1;                         // more than the shares, where they can have help
  uint64_t weight = 0;
};

// Reads each share on one thread, which first asks `visitor_of` for the visitor of that number. If
// the source cannot be divided, one thread reads all, and gives each event to its share's visitor.
// `end_share` gets the number of each share that has had a thread of its own, on that thread.
void read_side_by_side(EventSource& source, RunFacts& facts, const Dealing& dealing,
                       const std::function<EventVisitor(size_t)>& visitor_of,
                       const std::function<void(size_t)>& end_share);

}  // namespace shim
