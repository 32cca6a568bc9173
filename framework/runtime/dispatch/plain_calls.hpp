// The short way for a function that has no facts and only plain hooks; see <shim/plain.h>. It
// calls nothing, and leaves errno and the vector registers alone. Either half may be left to the
// hooks, so the frame is as they expect it.
#pragma once

#include "runtime/dispatch/open_calls.hpp"

namespace shim {

SHIM_HOT shim_writer* plain_writer(const Frame& frame, const Chain& chain) {
  return *reinterpret_cast<shim_writer**>(frame.call.thread_memory + chain.writer_offset);
}

// Null if the call must take the usual way. The chain must be plain.
SHIM_HOT Frame* begin_plain_call(const Chain& chain, uintptr_t place, const void* key) {
  if (SHIM_UNLIKELY(!is_gate_open() || current.untimed_calls <= 0)) {
    return nullptr;
  }
  set_gate(place);
  Thread& thread = *current.thread;
  const Frame& outer = *thread.top;
  Frame* frame = outer.inner;
  if (SHIM_UNLIKELY(frame == nullptr || (outer.function_id == chain.function_id &&
                                         outer.call.function->api != chain.function->api))) {
    set_gate(kGateOpen);
    return nullptr;
  }
  shim_writer* writer = plain_writer(*frame, chain);
  const uint64_t position = writer->next;
  const uint64_t now = shim_read_counter();
  const uint64_t gap = now - writer->last_ticks;
  if (SHIM_UNLIKELY(position + SHIM_CALL_ROOM > writer->end || gap >> SHIM_CALL_TICK_BITS != 0)) {
    set_gate(kGateOpen);
    return nullptr;
  }
  --current.untimed_calls;
  frame->call.function = chain.function;
  frame->call.flags = 0;
  frame->chain = &chain;
  frame->exits_owed = 1;
  frame->function_id = chain.function_id;
  frame->token = place;
  frame->key = key;
  *frame->slots() = {{position, now}};
  // First the frame, so that a signal handler which jumps out leaves no call open in the capture.
  std::atomic_signal_fence(std::memory_order_release);
  thread.top = frame;
  std::atomic_signal_fence(std::memory_order_release);
  *shim_word_at(writer, position) = chain.function_id | gap << 16;
  writer->last_ticks = now;
  shim_advance(writer, position + 1);
  set_gate(kGateOpen);
  return frame;
}

// Ends the thread's innermost call, whose chain must be plain. False if its hook must.
SHIM_HOT bool end_plain_call() {
  if (SHIM_UNLIKELY(current.gate != kGateOpen || owner.pid == 0)) {
    return false;
  }
  Thread& thread = *current.thread;
  Frame& frame = *thread.top;
  set_gate(frame.token);
  const shim_writer* writer = plain_writer(frame, *frame.chain);
  const auto [position, start] = frame.slots()->words;
  const uint64_t duration = shim_read_counter() - start;
  if (SHIM_UNLIKELY(position < writer->first || frame.call.flags != 0 ||
                    duration >= (1U << SHIM_CALL_TICK_BITS) - 1)) {
    set_gate(kGateOpen);
    return false;
  }
  *shim_word_at(writer, position) |= (duration + 1) << (16 + SHIM_CALL_TICK_BITS);
  std::atomic_signal_fence(std::memory_order_release);
  thread.top = frame.outer;
  set_gate(kGateOpen);
  return true;
}

// The same for the split call with that key. False also if that is not the innermost, or not plain.
SHIM_HOT bool end_plain_call(const void* key) {
  const Thread* thread = current.thread;
  return !SHIM_UNLIKELY(thread == nullptr || thread->top->key != key ||
                        !thread->top->chain->is_plain) &&
         end_plain_call();
}

}  // namespace shim
