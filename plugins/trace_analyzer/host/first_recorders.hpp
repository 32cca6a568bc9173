// Two profilers in one chain see the same calls, and most figures must count them once.
#pragma once

#include <shim/events.h>

#include <vector>

namespace trace_analyzer {

class FirstRecorders {
 public:
  // False if another profiler records the function too, and was met first in that process.
  bool is_first(const shim_event& event) {
    if (event.name->index >= tracks_.size()) {
      tracks_.resize(event.name->index + 1);
    }
    const shim_track*& first = tracks_[event.name->index];
    if (first == nullptr || first->process != event.track->process) {
      first = event.track;
    }
    return first->recorder == event.track->recorder;
  }

 private:
  std::vector<const shim_track*> tracks_;  // by the name's index
};

}  // namespace trace_analyzer
