#include "dispatch/invoke.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "dispatch/gate.hpp"
#include "dispatch/runtime.hpp"
#include "dispatch/signal_frame.hpp"

// Nothing on this path may be noexcept or catch: cancellation and exceptions unwind through it.
#define SHIM_HOT [[gnu::always_inline]] inline
#define SHIM_COLD [[gnu::noinline, gnu::cold]]

namespace shim {
namespace {

// The kernel zeroes this page in every child that copies our memory, however it was made.
struct alignas(capture::kPageBytes) {
  pid_t pid;
} owner;

SHIM_HOT uintptr_t stack_address() {
  uintptr_t address = 0;
  __asm__("mov %%rsp, %0" : "=r"(address));
  return address;
}

// For a call that did not find the gate open. Returns whether to dispatch it after all.
SHIM_COLD bool admit(uintptr_t here) {
  const uintptr_t gate = current.gate;
  if (owner.pid == 0 || gate == kGateHeld) {
    return false;
  }
  if (gate > kGateHeld) {
    if (is_in_signal_handler(here, gate)) {
      Runtime::get().recorder().count_lost(1);
    }
    return false;
  }
  if (!is_own_process()) {
    return false;
  }
  const Undisturbed undisturbed;
  if (current.thread == nullptr && !Runtime::get().threads().start_current()) {
    Runtime::get().recorder().count_lost(1);
    return false;
  }
  return true;
}

// For all that is unusual about a call's frame. Null means that the call just goes through.
SHIM_COLD Frame* find_frame(Thread& thread, const shim_binding& binding, const Chain* chain) {
  const Frame& outer = *thread.top;
  if (chain == nullptr) {
    return nullptr;
  }
  if (outer.chain->function_id == chain->function_id && outer.call.function != binding.function) {
    return nullptr;  // a second source reports the call that is already open
  }
  Frame* frame = outer.inner != nullptr ? outer.inner : Runtime::get().threads().add_frame(thread);
  if (frame == nullptr) {
    Runtime::get().recorder().count_lost(1);
  }
  return frame;
}

SHIM_HOT bool may_dispatch(uintptr_t here) {
  return !SHIM_UNLIKELY(current.gate != kGateOpen || owner.pid == 0) || admit(here);
}

SHIM_HOT Frame* push_frame(Thread& thread, const shim_binding& binding, void* args, void* result,
                           uintptr_t token) {
  const auto* chain = static_cast<const Chain*>(__atomic_load_n(&binding.chain, __ATOMIC_ACQUIRE));
  Frame* frame = thread.top->inner;
  if (SHIM_UNLIKELY(chain == nullptr || frame == nullptr ||
                    thread.top->chain->function_id == chain->function_id)) {
    frame = find_frame(thread, binding, chain);
    if (frame == nullptr) {
      return nullptr;
    }
  }
  frame->call.function = binding.function;
  frame->call.args = args;
  frame->call.result = result;
  frame->call.error_number = *thread.error_number;
  frame->call.flags = 0;
  frame->chain = chain;
  frame->entered_end = chain->begin;
  frame->token = token;
  std::atomic_signal_fence(std::memory_order_release);
  thread.top = frame;
  return frame;
}

// Returns whether a plugin answered.
SHIM_HOT bool run_enter_hooks(Thread& thread, Frame& frame) {
  const Link* link = frame.entered_end;
  shim_slot* slot = frame.slots();
  do {
    *slot = {};
    frame.entered_end = link + 1;
    if (const shim_hook hook = __atomic_load_n(&link->enter, __ATOMIC_RELAXED)) {
      *thread.running_instance = link->running_mark;
      hook(link->data, &frame.call, slot);
      if (SHIM_UNLIKELY(frame.call.flags & SHIM_CALL_ANSWERED)) {
        return true;
      }
    }
    ++slot;
  } while (++link != frame.chain->end);
  return false;
}

SHIM_HOT void run_exit_hooks(Thread& thread, Frame& frame) {
  const Link* const begin = frame.chain->begin;
  const Link* link = frame.entered_end;
  shim_slot* slot = frame.slots() + (link - begin);
  while (link != begin) {
    frame.entered_end = --link;
    --slot;
    if (const shim_hook hook = __atomic_load_n(&link->exit, __ATOMIC_RELAXED)) {
      *thread.running_instance = link->running_mark;
      hook(link->data, &frame.call, slot);
    }
  }
  thread.top = frame.outer;
}

SHIM_HOT void return_to_program(Thread& thread, int error_number) {
  *thread.running_instance = 0;
  *thread.error_number = error_number;
  set_gate(thread.gate_after_hooks);
}

SHIM_HOT void finish_frame(Thread& thread, Frame& frame) {
  run_exit_hooks(thread, frame);
  return_to_program(thread, frame.call.error_number);
}

// Ends the call with that token, if it is still open: it may have been abandoned, or have returned
// on another thread or in a forked child. Calls still open inside it are unfinished.
SHIM_COLD void finish_token(uintptr_t token, void* args, void* result) {
  Thread* thread = current.thread;
  const uintptr_t gate = current.gate;
  if (thread == nullptr || gate > kGateOpen || owner.pid == 0 ||
      (gate == kGateCold && !is_own_process())) {
    return;
  }
  set_gate(stack_address());
  const int error_number = *thread->error_number;
  for (Frame* frame = thread->top; frame != &thread->base; frame = frame->outer) {
    if (frame->token == token) {
      abandon_frames_above(*thread, *frame);
      frame->call.args = args;
      frame->call.result = result;
      if ((frame->call.flags & SHIM_CALL_ANSWERED) == 0) {
        frame->call.error_number = error_number;
      }
      finish_frame(*thread, *frame);
      return;
    }
  }
  return_to_program(*thread, error_number);
}

class UnwindWatch {
 public:
  explicit UnwindWatch(uintptr_t here) : here_(here) {}
  UnwindWatch(const UnwindWatch&) = delete;
  UnwindWatch& operator=(const UnwindWatch&) = delete;
  SHIM_HOT ~UnwindWatch() {
    if (!has_returned_) {
      abandon_stack_below(here_ + 1);
    }
  }

  void returned() { has_returned_ = true; }

 private:
  uintptr_t here_;
  bool has_returned_ = false;
};

SHIM_HOT void dispatch(shim_binding& binding, void* args, void* result, uintptr_t here) {
  set_gate(here);
  Thread& thread = *current.thread;
  Frame* frame = push_frame(thread, binding, args, result, here);
  if (SHIM_UNLIKELY(frame == nullptr)) {
    set_gate(kGateOpen);
    binding.call_real(args, result);
    return;
  }
  if (!SHIM_UNLIKELY(run_enter_hooks(thread, *frame))) {
    return_to_program(thread, frame->call.error_number);
    binding.call_real(args, result);
    if (SHIM_UNLIKELY(current.thread != &thread || owner.pid == 0 || thread.top->token != here)) {
      finish_token(here, args, result);
      return;
    }
    set_gate(here);
    frame->call.error_number = *thread.error_number;
  }
  finish_frame(thread, *frame);
}

}  // namespace

void invoke(shim_binding* binding, void* args, void* result) {
  const uintptr_t here = stack_address();
  if (!may_dispatch(here)) {
    binding->call_real(args, result);
    return;
  }
  UnwindWatch watch(here);
  dispatch(*binding, args, result, here);
  watch.returned();
}

uint64_t enter_callback(shim_binding* binding, void* args, void* result, bool* answered) {
  const uintptr_t here = stack_address();
  if (answered != nullptr) {
    *answered = false;
  }
  if (!shim_is_wanted(binding) || !may_dispatch(here)) {
    return 0;
  }
  set_gate(here);
  Thread& thread = *current.thread;
  // With the thread's id, so that a token from another thread or the parent matches nothing.
  const uint64_t token = kCallbackToken | uint64_t{thread.status->thread_id} << 40 |
                         (++thread.callback_count & ((uint64_t{1} << 40) - 1));
  Frame* frame = push_frame(thread, *binding, args, result, token);
  if (frame == nullptr) {
    set_gate(kGateOpen);
    return 0;
  }
  if (run_enter_hooks(thread, *frame) && answered != nullptr) {
    *answered = true;
  }
  return_to_program(thread, frame->call.error_number);
  return token;
}

void exit_callback(uint64_t token, void* args, void* result) {
  if (token != 0) {
    finish_token(token, args, result);
  }
}

void abandon_frames_above(Thread& thread, const Frame& survivor) {
  while (thread.top != &survivor) {
    Frame& frame = *thread.top;
    frame.call.args = frame.call.result = nullptr;
    frame.call.flags |= SHIM_CALL_UNFINISHED;
    run_exit_hooks(thread, frame);
  }
  *thread.running_instance = 0;
}

void abandon_stack_below(uintptr_t address) {
  Thread* thread = current.thread;
  const uintptr_t gate = current.gate;
  const bool leaves_hook = gate > kGateHeld && gate < address;
  if (thread == nullptr || (gate > kGateOpen && !leaves_hook)) {
    return;
  }
  // A callback's frame has no place on the stack, and goes only with a wrapper's around it.
  const Frame* survivor = thread->top;
  for (const Frame* frame = survivor; frame != &thread->base; frame = frame->outer) {
    if (frame->token < address) {
      survivor = frame->outer;
    } else if (frame->token < kCallbackToken) {
      break;
    }
  }
  if ((survivor != thread->top || leaves_hook) && is_own_process()) {
    set_gate(stack_address());
    const int error_number = *thread->error_number;
    abandon_frames_above(*thread, *survivor);
    return_to_program(*thread, error_number);
  }
}

void claim_process() {
  madvise(&owner, sizeof owner, MADV_WIPEONFORK);
  owner.pid = getpid();
}

bool is_own_process() { return owner.pid == getpid(); }

}  // namespace shim
