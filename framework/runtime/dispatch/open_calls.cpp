#include "runtime/dispatch/open_calls.hpp"

#include <shim/runtimes.h>
#include <sys/mman.h>
#include <unistd.h>

#include <climits>

#include "arch/frames.hpp"
#include "runtime/dispatch/attachment.hpp"
#include "runtime/dispatch/cost.hpp"
#include "runtime/dispatch/runtime.hpp"
#include "runtime/dispatch/signal_frame.hpp"
#include "runtime/dispatch/walk.hpp"

namespace shim {
namespace {

void run_owed_exits(Thread& thread, Frame& frame, char* kept) {
  while (frame.exits_owed > 0) {
    exit_link(*thread.running, frame, *frame.chain, --frame.exits_owed, kept);
  }
  pop_frame(thread, frame);
}

// One of the program's functions may begin a range and return, and another may end that range.
// Calls must nest, and the range is what the user has asked for. So the first function lingers
// until the range ends, and the second ends with it.
bool is_own_function(const Frame& frame) {
  return (shim_traits_of(frame.call.function) & SHIM_TRAIT_FRAME) != 0;
}

bool is_free_range(const Frame& frame) {
  return frame.token >= kCallbackToken && shim_is_range(frame.call.function);
}

bool is_lingering(const Frame& frame) { return frame.key == &frame; }

bool has_only_ranges_within(const Thread& thread, const Frame& outer) {
  const Frame* frame = thread.top;
  while (frame != &outer && (is_free_range(*frame) || is_lingering(*frame))) {
    frame = frame->outer;
  }
  return frame == &outer;
}

void end_own_function(Thread& thread) {
  thread.top->call.args = thread.top->call.result = nullptr;
  run_owed_exits(thread, *thread.top, nullptr);
}

// For a call that ends and is not the innermost. Returns whether it lingers.
bool give_way_to_ranges(Thread& thread, Frame& frame) {
  if (is_own_function(frame) && has_only_ranges_within(thread, frame)) {
    frame.key = &frame;
    frame.token = kCallbackToken;
    return true;
  }
  while (is_free_range(frame) && thread.top != &frame && is_own_function(*thread.top)) {
    end_own_function(thread);
  }
  return false;
}

}  // namespace

Owner owner;

bool is_past_destructors() { return current.destructor_rounds >= PTHREAD_DESTRUCTOR_ITERATIONS; }

bool admit(uintptr_t here, bool is_wrapper) {
  const uintptr_t gate = current.gate;
  if (gate == kGateHeld) {
    return false;
  }
  if (owner.pid == 0 || gate > kGateHeld) {
    if (owner.pid == 0 ? !has_left : is_in_signal_handler(here, gate)) {
      Runtime::get().recorder().count_lost(1);
    }
    return false;
  }
  if (!is_own_process() || (is_wrapper && is_past_destructors())) {
    return false;
  }
  current.has_vforked = false;
  if (is_behind_run()) {
    Runtime::get().windows().catch_up();
  }
  if (!ensure_thread()) {
    Runtime::get().recorder().count_lost(1);
    return false;
  }
  return true;
}

[[gnu::noinline]] Frame* find_inner_frame(Thread& thread, const Chain& chain) {
  const Frame& outer = *thread.top;
  // Each source has the API's name at an address of its own.
  if (outer.function_id == chain.function_id && outer.chain->function->api != chain.function->api) {
    return nullptr;  // a second source reports the call that is already open
  }
  Frame* frame = outer.inner != nullptr ? outer.inner : Runtime::get().threads().add_frame(thread);
  if (frame == nullptr) {
    Runtime::get().recorder().count_lost(1);
  }
  return frame;
}

[[gnu::noinline]] void finish_frame(Thread& thread, Frame& frame, char* kept) {
  run_owed_exits(thread, frame, kept);
  while (is_lingering(*thread.top)) {
    end_own_function(thread);
  }
  return_to_program(thread, frame.call.error_number);
}

[[gnu::noinline]] void finish_call(CallName name, void* args, void* result, char* kept) {
  Thread* thread = current.thread;
  const uintptr_t gate = current.gate;
  if (thread == nullptr || gate > kGateOpen || owner.pid == 0 ||
      (gate == kGateCold && !is_own_process())) {
    return;
  }
  set_gate(arch::stack_pointer());
  const int error_number = *thread->error_number;
  for (Frame* frame = thread->top; frame != &thread->base; frame = frame->outer) {
    if (name.key != nullptr ? frame->key == name.key : frame->token == name.token) {
      if (frame != thread->top && give_way_to_ranges(*thread, *frame)) {
        break;
      }
      abandon_frames_above(*thread, *frame);
      frame->call.args = args;
      frame->call.result = result;
      if ((frame->call.flags & SHIM_CALL_ANSWERED) == 0) {
        frame->call.error_number = error_number;
      }
      const bool is_split = frame->key != nullptr && frame->chain->kept_bytes != 0;
      finish_frame(*thread, *frame, is_split ? frame->kept : kept);
      return;
    }
  }
  return_to_program(*thread, error_number);
}

void abandon_frames_above(Thread& thread, const Frame& survivor) {
  while (thread.top != &survivor) {
    Frame& frame = *thread.top;
    frame.call.args = frame.call.result = nullptr;
    frame.call.flags |= SHIM_CALL_UNFINISHED;
    run_owed_exits(thread, frame, nullptr);
  }
  *thread.running = {};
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
    set_gate(arch::stack_pointer());
    if (thread->top->token == gate && thread->running->instance != 0) {
      thread->top->exits_owed = thread->running->exits_owed;
    }
    const int error_number = *thread->error_number;
    abandon_frames_above(*thread, *survivor);
    return_to_program(*thread, error_number);
  }
  if (current.gate == kGateOpen) {
    end_passes_below(*thread, address);
  }
}

void claim_process() {
  madvise(&owner, sizeof owner, MADV_WIPEONFORK);
  owner.pid = getpid();
}

bool ensure_thread() {
  const Undisturbed undisturbed;
  const CostScope cost;
  return current.thread != nullptr ||
         Runtime::get().threads().start_current(Runtime::get().records_from_first_call());
}

bool is_own_process() { return owner.pid == getpid(); }

}  // namespace shim
