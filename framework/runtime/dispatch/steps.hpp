// The steps of a call through its chain. Nothing on this path may be noexcept or catch:
// cancellation and exceptions unwind through it.
#pragma once

#include <algorithm>

#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/threads.hpp"

#define SHIM_HOT [[gnu::always_inline]] inline
#define SHIM_COLD [[gnu::noinline, gnu::cold]]

namespace shim {

SHIM_HOT void begin_call(Frame& frame, const Chain& chain, void* args, void* result,
                         int error_number, uintptr_t token) {
  frame.call.function = chain.function;
  frame.call.args = args;
  frame.call.result = result;
  frame.call.error_number = error_number;
  frame.call.flags = 0;
  frame.chain = &chain;
  frame.exits_owed = 0;
  frame.function_id = chain.function_id;
  frame.token = token;
  frame.key = nullptr;
}

inline void keep_arguments(const Link& link, const void* args, char* kept) {
  std::copy_n(static_cast<const char*>(args), link.kept_bytes, kept + link.kept_offset);
}

// Returns whether the plugin answered.
SHIM_HOT bool enter_link(capture::RunningHook& running, Frame& frame, const Chain& chain,
                         uint32_t index) {
  const Link& link = chain.links()[index];
  frame.slots()[index] = {};
  running = link.running_enter;
  __atomic_load_n(&link.enter, __ATOMIC_RELAXED)(link.data, &frame.call, frame.slots() + index);
  return SHIM_UNLIKELY(frame.call.flags & SHIM_CALL_ANSWERED);
}

// Without `kept`, the hook gets the arguments that the call has.
SHIM_HOT void exit_link(capture::RunningHook& running, Frame& frame, const Chain& chain,
                        uint32_t index, char* kept) {
  const Link& link = chain.links()[index];
  if (kept != nullptr && link.kept_bytes != 0) {
    frame.call.args = kept + link.kept_offset;
  }
  running = link.running_exit;
  __atomic_load_n(&link.exit, __ATOMIC_RELAXED)(link.data, &frame.call, frame.slots() + index);
}

SHIM_HOT void pop_frame(Thread& thread, Frame& frame) {
  if (SHIM_UNLIKELY(frame.call.flags & kHasMemory)) {
    thread.memory.release(frame.memory_mark);
  }
  thread.top = frame.outer;
}

SHIM_HOT void return_to_program(Thread& thread, int error_number) {
  *thread.running = {};
  *thread.error_number = error_number;
  set_gate(thread.gate_after_hooks);
}

}  // namespace shim
