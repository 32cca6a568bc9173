// What follows from all of an event's callers, without a step for each of them at every event.
#pragma once

#include <algorithm>
#include <shim/event.hpp>
#include <vector>

namespace shim {

// It must see a track's events in the order in which they are read.
template <class State>
class CallerFold {
 public:
  // `step(state, caller)` gives the state within a caller from that around it.
  template <class Step>
  State of(const shim_event& event, State outside, Step step) {
    const std::span callers = callers_of(event);
    // A call comes after those within it, so the levels below this event's are over.
    size_t known = event.track == track_ ? std::min(levels_.size(), callers.size()) : 0;
    while (known > 0 && (levels_[known - 1].caller.name != callers[known - 1].name ||
                         levels_[known - 1].caller.start_ns != callers[known - 1].start_ns)) {
      --known;
    }
    track_ = event.track;
    levels_.erase(levels_.begin() + static_cast<ptrdiff_t>(known), levels_.end());
    State state = known != 0 ? levels_.back().state : outside;
    for (const shim_caller& caller : callers.subspan(known)) {
      state = step(state, caller);
      levels_.push_back({caller, state});
    }
    return state;
  }

  // Within the latest event's caller at that depth.
  const State& at(size_t depth) const { return levels_[depth].state; }

 private:
  struct Level {
    shim_caller caller;
    State state;
  };

  const shim_track* track_ = nullptr;
  std::vector<Level> levels_;
};

}  // namespace shim
