// Where the calls end that one event stands for.
#pragma once

#include <shim/event.hpp>

namespace trace_analyzer {

// The last of a group or of the repeats, or else the event itself.
inline shim_repeat last_call_of(const shim_event& event) {
  if (const shim_group* group = shim::group_of(event)) {
    return group->last;
  }
  return event.repeat_count != 0 ? shim::repeats_of(event).back()
                                 : shim_repeat{event.start_ns, event.duration_ns};
}

}  // namespace trace_analyzer
