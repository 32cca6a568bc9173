#include "runtime/dispatch/invoke.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <climits>
#include <shim/arch/cpu.hpp>
#include <utility>

#include "arch/frames.hpp"
#include "runtime/dispatch/cost.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/kernel_bytes.hpp"
#include "runtime/dispatch/runtime.hpp"
#include "runtime/dispatch/signal_frame.hpp"

// Nothing on this path may be noexcept or catch: cancellation and exceptions unwind through it.
#define SHIM_HOT [[gnu::always_inline]] inline
#define SHIM_COLD [[gnu::noinline, gnu::cold]]

namespace shim {
namespace {

// The kernel zeroes this page in every child that copies our memory, however it was made.
struct alignas(arch::kPageBytes) {
  pid_t pid;
} owner;

bool is_past_destructors() { return current.destructor_rounds >= PTHREAD_DESTRUCTOR_ITERATIONS; }

// For a call that did not find the gate open. Returns whether to dispatch it after all.
SHIM_COLD bool admit(uintptr_t here, bool is_wrapper) {
  const uintptr_t gate = current.gate;
  if (gate == kGateHeld) {
    return false;
  }
  if (owner.pid == 0 || gate > kGateHeld) {
    if (owner.pid == 0 || is_in_signal_handler(here, gate)) {
      Runtime::get().recorder().count_lost(1);
    }
    return false;
  }
  if (!is_own_process() || (is_wrapper && is_past_destructors())) {
    return false;
  }
  const Undisturbed undisturbed;
  const CostScope cost;
  if (current.thread == nullptr &&
      !Runtime::get().threads().start_current(!Runtime::get().awaits_start())) {
    Runtime::get().recorder().count_lost(1);
    return false;
  }
  return true;
}

SHIM_COLD void show_hidden_call(const Chain& chain, void* args) {
  const int error_number = errno;
  shim_call call{sizeof call, 0, chain.function, args, nullptr, error_number, 0, nullptr, 0};
  for (uint64_t rest = chain.witnesses; rest != 0; rest &= rest - 1) {
    const Link& link = chain.links()[std::countr_zero(rest)];
    shim_slot slot{};
    __atomic_load_n(&link.enter, __ATOMIC_RELAXED)(link.data, &call, &slot);
  }
  errno = error_number;
}

[[gnu::noinline]] void make_unadmitted_call(const Chain& chain, void* args, void* result) {
  // glibc frees memory after a thread's destructors, when nothing else would end its state again.
  if (current.gate == kGateCold && is_past_destructors() && is_own_process()) {
    const int rounds = std::exchange(current.destructor_rounds, 0);
    chain.start.invoke(&chain.start, args, result);
    Runtime::get().threads().end_current();
    current.destructor_rounds = rounds;
    return;
  }
  if (chain.witnesses != 0 && current.gate > kGateOpen && owner.pid != 0) {
    show_hidden_call(chain, args);
  }
  chain.call_real(args, result);
  if (chain.function->kind == SHIM_KIND_IO && current.gate > kGateOpen) {
    count_own_bytes(*chain.function, args, result);
  }
}

// Null means that the call just goes through.
[[gnu::noinline]] Frame* find_inner_frame(Thread& thread, const Chain& chain) {
  const Frame& outer = *thread.top;
  // Each source has the API's name at an address of its own.
  if (outer.chain->function_id == chain.function_id &&
      outer.chain->function->api != chain.function->api) {
    return nullptr;  // a second source reports the call that is already open
  }
  Frame* frame = outer.inner != nullptr ? outer.inner : Runtime::get().threads().add_frame(thread);
  if (frame == nullptr) {
    Runtime::get().recorder().count_lost(1);
  }
  return frame;
}

SHIM_HOT bool may_dispatch(uintptr_t here, bool is_wrapper) {
  return !SHIM_UNLIKELY(current.gate != kGateOpen || owner.pid == 0) || admit(here, is_wrapper);
}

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
  frame->call.function = chain.function;
  frame->call.args = args;
  frame->call.result = result;
  frame->call.error_number = *thread.error_number;
  frame->call.flags = 0;
  frame->chain = &chain;
  frame->exits_owed = 0;
  frame->token = token;
  std::atomic_signal_fence(std::memory_order_release);
  thread.top = frame;
  return frame;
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

SHIM_HOT void exit_link(capture::RunningHook& running, Frame& frame, const Chain& chain,
                        uint32_t index) {
  const Link& link = chain.links()[index];
  running = link.running_exit;
  __atomic_load_n(&link.exit, __ATOMIC_RELAXED)(link.data, &frame.call, frame.slots() + index);
}

SHIM_HOT void return_to_program(Thread& thread, int error_number) {
  *thread.running = {};
  *thread.error_number = error_number;
  set_gate(thread.gate_after_hooks);
}

void run_owed_exits(Thread& thread, Frame& frame) {
  while (frame.exits_owed > 0) {
    exit_link(*thread.running, frame, *frame.chain, --frame.exits_owed);
  }
  thread.top = frame.outer;
}

[[gnu::noinline]] void finish_frame(Thread& thread, Frame& frame) {
  run_owed_exits(thread, frame);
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
  set_gate(arch::stack_pointer());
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

template <class Watch>
SHIM_HOT void dispatch(const Chain& chain, uint32_t length, void* args, void* result,
                       uintptr_t here) {
  set_gate(here);
  Watch watch;
  Thread& thread = *current.thread;
  Frame* frame = push_frame(thread, chain, args, result, here);
  if (SHIM_UNLIKELY(frame == nullptr)) {
    set_gate(kGateOpen);
    chain.call_real(args, result);
    return;
  }
  capture::RunningHook& running = *thread.running;
#pragma GCC unroll 12
  for (uint32_t index = 0; index < length; ++index) {
    if (enter_link(running, *frame, chain, index)) {
      frame->exits_owed = index + 1;
      finish_frame(thread, *frame);
      watch.charge_as_sample();
      return;
    }
  }
  frame->exits_owed = length;
  watch.pause();
  return_to_program(thread, frame->call.error_number);

  chain.call_real(args, result);

  if (SHIM_UNLIKELY(current.thread != &thread || owner.pid == 0 || thread.top->token != here)) {
    finish_token(here, args, result);
    return;
  }
  set_gate(here);
  watch.resume();
  __asm__("" : "+r"(frame));  // or the compiler saves each slot's address from the enter hooks
  frame->call.error_number = *thread.error_number;
#pragma GCC unroll 12
  for (uint32_t index = length; index > 0; --index) {
    exit_link(running, *frame, chain, index - 1);
  }
  thread.top = frame->outer;
  watch.charge_as_sample();
  return_to_program(thread, frame->call.error_number);
}

[[gnu::noinline]] void dispatch_timed(const Chain& chain, void* args, void* result,
                                      uintptr_t here) {
  current.untimed_calls = 0;
  dispatch<Stopwatch>(chain, chain.length, args, result, here);
}

SHIM_HOT bool is_time_to_measure() { return SHIM_UNLIKELY(--current.untimed_calls < 0); }

// For callbacks, whose two halves are measured apart.
template <class Half>
SHIM_HOT auto measure_if_due(Half half) {
  if (!is_time_to_measure()) {
    return half();
  }
  Stopwatch watch;
  const auto result = half();
  watch.charge_as_sample();
  return result;
}

constexpr uint32_t kAnyLength = 0;
constexpr uint32_t kLongestUnrolled = 12;

template <uint32_t Length>
void invoke(const shim_chain* start, void* args, void* result) {
  const Chain& chain = *reinterpret_cast<const Chain*>(start);
  const uintptr_t here = arch::stack_pointer();
  if (!may_dispatch(here, true)) {
    make_unadmitted_call(chain, args, result);
    return;
  }
  UnwindWatch watch(here);
  if (is_time_to_measure()) {
    dispatch_timed(chain, args, result, here);
  } else {
    dispatch<NoStopwatch>(chain, Length == kAnyLength ? chain.length : Length, args, result, here);
  }
  watch.returned();
}

template <uint32_t... Lengths>
constexpr auto make_invokers(std::integer_sequence<uint32_t, Lengths...> /*lengths*/) {
  return std::array{shim_chain{invoke<Lengths>}...};
}

}  // namespace

shim_chain invoker_for(uint32_t chain_length) {
  constexpr auto kInvokers =
      make_invokers(std::make_integer_sequence<uint32_t, kLongestUnrolled + 1>());
  return kInvokers.at(chain_length <= kLongestUnrolled ? chain_length : kAnyLength);
}

uint64_t enter_callback(shim_binding* binding, void* args, void* result, bool* answered) {
  const uintptr_t here = arch::stack_pointer();
  const auto* chain = reinterpret_cast<const Chain*>(shim_chain_of(binding));
  if (answered != nullptr) {
    *answered = false;
  }
  if (chain == nullptr || !may_dispatch(here, false)) {
    return 0;
  }
  set_gate(here);
  Thread& thread = *current.thread;
  // With the thread's id, so that a token from another thread or the parent matches nothing.
  const uint64_t token = kCallbackToken | uint64_t{thread.status->thread_id} << 40 |
                         (++thread.callback_count & ((uint64_t{1} << 40) - 1));
  Frame* frame = push_frame(thread, *chain, args, result, token);
  if (frame == nullptr) {
    set_gate(kGateOpen);
    return 0;
  }
  const bool is_answered = measure_if_due([&] {
    while (frame->exits_owed < chain->length) {
      if (enter_link(*thread.running, *frame, *chain, frame->exits_owed++)) {
        return true;
      }
    }
    return false;
  });
  if (answered != nullptr) {
    *answered = is_answered;
  }
  return_to_program(thread, frame->call.error_number);
  return token;
}

void exit_callback(uint64_t token, void* args, void* result) {
  if (token != 0 && owner.pid != 0) {
    measure_if_due([=] { return finish_token(token, args, result), true; });
  }
}

void abandon_frames_above(Thread& thread, const Frame& survivor) {
  while (thread.top != &survivor) {
    Frame& frame = *thread.top;
    frame.call.args = frame.call.result = nullptr;
    frame.call.flags |= SHIM_CALL_UNFINISHED;
    run_owed_exits(thread, frame);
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
}

void claim_process() {
  madvise(&owner, sizeof owner, MADV_WIPEONFORK);
  owner.pid = getpid();
}

bool is_own_process() { return owner.pid == getpid(); }

}  // namespace shim
