// Which spans and counters are for the general tables: those that no other part of the report is
// made from, and that are no marks for the timeline.
#pragma once

#include <shim/events.h>
#include <shim/leaks.h>
#include <shim/samples.h>
#include <shim/traits.h>

#include <string_view>

#include "profiler/profiler_api.hpp"
#include "windows.hpp"

namespace trace_analyzer {

// One that tells of an API's function has that API, and not its recorder's name.
inline bool is_plugins_span(const shim_event& event) {
  constexpr std::string_view kRecorderOfPauses = "Shim";
  return event.type == SHIM_EVENT_SPAN && (event.track->flags & SHIM_TRACK_DEVICE) == 0 &&
         (event.name->traits & SHIM_TRAIT_FOREIGN) == 0 &&
         event.name->api == event.track->recorder && event.track->recorder != kRecorderOfPauses &&
         std::string_view(event.name->name) != gaudi::kHostTraceMark &&
         std::string_view(event.track->name) != kWindowLane;
}

inline bool is_general_counter(const shim_event& event) {
  if (event.type != SHIM_EVENT_COUNTER || (event.track->flags & SHIM_TRACK_DEVICE) != 0) {
    return false;
  }
  const std::string_view lane = event.track->thread_id == 0 ? event.track->name : "";
  return lane != SHIM_COUNTER_LANE && lane != SHIM_LEAKS_LANE;
}

}  // namespace trace_analyzer
