// How a call of any source gets its frame on the thread's stack of calls, and how it loses it.
#pragma once

#include <sys/types.h>

#include <shim/arch/cpu.hpp>

#include "capture/format/windows.hpp"
#include "runtime/dispatch/steps.hpp"

namespace shim {

// The kernel zeroes this page in every child that copies our memory, however it was made.
struct alignas(arch::kPageBytes) Owner {
  pid_t pid;
  uint64_t window_state;  // that the chains agree with
};
extern Owner owner __attribute__((visibility("hidden")));

// The run's own page, once it has been mapped over this one. Its state is never 0.
extern capture::WindowPage window_page __attribute__((visibility("hidden")));

// Whether a window has opened or closed unnoticed. Also true in a copy of the process.
SHIM_HOT bool is_behind_run() {
  return __atomic_load_n(&owner.window_state, __ATOMIC_RELAXED) !=
         __atomic_load_n(&window_page.state, __ATOMIC_RELAXED);
}

// Whether a call may pass a chain that has no hooks. Another thread may have caught up with a
// window since this one took the chain, so that is looked at again, and last.
SHIM_HOT bool is_still_stopped(const Chain& chain) {
  const bool is_behind = is_behind_run();
  __atomic_signal_fence(__ATOMIC_ACQUIRE);
  const auto* newest = reinterpret_cast<const Chain*>(shim_chain_of(chain.binding));
  // A shared one hands calls on to a chain of its own, which may be this one.
  return !is_behind && (newest == &chain || newest == nullptr || newest->length == 0 ||
                        newest->shared != nullptr);
}

// Null also while all of the function's plugins are stopped.
SHIM_HOT const Chain* chain_with_hooks(const shim_binding& binding) {
  const auto* chain = reinterpret_cast<const Chain*>(shim_chain_of(&binding));
  if (chain != nullptr && SHIM_UNLIKELY(chain->length == 0)) {
    return is_still_stopped(*chain) ? nullptr
                                    : reinterpret_cast<const Chain*>(shim_chain_of(&binding));
  }
  return chain;
}

// Declares that the dispatcher's state belongs to this process.
void claim_process();

// False in a copy of the process that no handler of fork has seen. It makes no system call.
inline bool has_own_memory() { return owner.pid != 0; }

// False in a child that has no state of its own: after vfork, _Fork or a raw clone.
bool is_own_process();

// Gives the calling thread its state, if it has none. False if memory has run out.
bool ensure_thread();

bool is_past_destructors();

// Every call begins with this test, and one that fails it asks `admit`.
SHIM_HOT bool is_gate_open() {
  return !SHIM_UNLIKELY(current.gate != kGateOpen || is_behind_run());
}

// Returns whether to dispatch the call after all.
SHIM_COLD bool admit(uintptr_t here, bool is_wrapper);

SHIM_HOT bool may_dispatch(uintptr_t here, bool is_wrapper) {
  return is_gate_open() || admit(here, is_wrapper);
}

SHIM_HOT bool is_time_to_measure() { return SHIM_UNLIKELY(--current.untimed_calls < 0); }

// Null means that the call just goes through.
Frame* find_inner_frame(Thread& thread, const Chain& chain);

SHIM_HOT Frame* push_frame(Thread& thread, const Chain& chain, void* args, void* result,
                           uintptr_t token) {
  // Most calls are outermost. Their frame has a fixed place, so finding it waits for no load.
  Frame* frame = thread.outermost();
  if (SHIM_UNLIKELY(thread.top != &thread.base)) {
    frame = find_inner_frame(thread, chain);
    if (frame == nullptr) {
      return nullptr;
    }
  }
  begin_call(*frame, chain, args, result, *thread.error_number, token);
  std::atomic_signal_fence(std::memory_order_release);
  thread.top = frame;
  return frame;
}

// Runs the exit hooks that the thread's innermost call is owed, and opens the gate.
void finish_frame(Thread& thread, Frame& frame, char* kept);

// Either of them, as in Frame.
struct CallName {
  uintptr_t token;
  const void* key;
};

// Ends the innermost such call, if it is still open: it may have been abandoned, or have returned
// on another thread or in a forked child. Calls still open inside it are unfinished. `kept` is for
// a wrapper's call.
void finish_call(CallName name, void* args, void* result, char* kept);

// Ends, as unfinished, the calling thread's calls and hooks whose stack lies below the address.
void abandon_stack_below(uintptr_t address);

// The gate must be closed.
void abandon_frames_above(Thread& thread, const Frame& survivor);

}  // namespace shim
