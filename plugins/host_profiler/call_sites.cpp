#include "call_sites.hpp"

namespace host_profiler {

shim_hooks CallSites::around(const shim_hooks& recording) {
  return frames_ == 0 ? recording
                      : shim_hooks{enter, exit, &wrapped_.emplace_back(Wrapped{this, recording})};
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
