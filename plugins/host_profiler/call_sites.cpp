#include "call_sites.hpp"

#include <shim/runtimes.h>

namespace host_profiler {

shim_hooks CallSites::around(const shim_hooks& recording) {
  return frames_ == 0 ? recording
                      : shim_hooks{enter, exit, &wrapped_.emplace_back(Wrapped{this, recording})};
}

void CallSites::write_place(const shim::Writer& writer, int64_t place) const {
  constexpr uint32_t kFramesToLeaveLibraries = 12;
  if (place == SHIM_PLACE_HERE) {
    stacks_.write(writer, stacks_.unwind(std::max(frames_, kFramesToLeaveLibraries)));
  } else if (place != 0) {
    shim::Stack stack;
    stack.addresses[0] = static_cast<uintptr_t>(place) - 1;
    stack.count = 1;
    stacks_.write(writer, stack);
  }
}

// Unwound before the call's time begins, and written at once, so that a hung call has its stack.
void CallSites::enter(void* data, shim_call* call, shim_slot* slot) {
  const auto& [sites, recording] = *static_cast<const Wrapped*>(data);
  const shim::Stack stack = sites->stacks_.unwind(sites->frames_);
  recording.enter(recording.data, call, slot);
  if (const bool is_recorded = slot->words[0] != 0; is_recorded) {
    sites->stacks_.write(sites->writers_.of({*call, *slot}), stack);
  }
}

void CallSites::exit(void* data, shim_call* call, shim_slot* slot) {
  const shim_hooks& recording = static_cast<const Wrapped*>(data)->recording;
  recording.exit(recording.data, call, slot);
}

}  // namespace host_profiler
