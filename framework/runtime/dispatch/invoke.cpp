#include "runtime/dispatch/invoke.hpp"

#include <bit>
#include <tuple>
#include <utility>

#include "arch/frames.hpp"
#include "runtime/dispatch/argument_watch.hpp"
#include "runtime/dispatch/cost.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/kernel_bytes.hpp"
#include "runtime/dispatch/plain_calls.hpp"
#include "runtime/dispatch/runtime.hpp"
#include "runtime/dispatch/signal_frame.hpp"
#include "runtime/dispatch/walk.hpp"

namespace shim {
namespace {

SHIM_COLD void show_hidden_call(const Chain& chain, void* args) {
  const int error_number = errno;
  const auto no_memory = [](shim_call*, size_t) -> void* { return nullptr; };
  shim_call call{sizeof call, 0, chain.function, args,     nullptr, error_number, 0,
                 nullptr,     0, nullptr,        no_memory};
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
  if (chain.has_wraps && current.gate == kGateCold && current.has_vforked &&
      current.thread != nullptr && owner.pid != 0 && !is_own_process()) {
    walk_aside(Borrower::kVforkChild, *current.thread, chain, args, result);
    return;
  }
  if (chain.witnesses != 0 && current.gate > kGateOpen && owner.pid != 0) {
    show_hidden_call(chain, args);
  }
  const shim_function& function = *chain.function;  // the call may outlast an attach's chain
  if (chain.has_reentry && current.gate > kGateHeld && current.thread != nullptr &&
      owner.pid != 0 && is_in_signal_handler(arch::stack_pointer(), current.gate)) {
    walk_aside(Borrower::kSignalHandler, *current.thread, chain, args, result);
  } else {
    chain.call_real(args, result);
  }
  if (function.kind == SHIM_KIND_IO && current.gate > kGateOpen) {
    count_own_bytes(function, args, result);
  }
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

constexpr uint32_t kLongestUnrolled = 12;

template <class Watch, size_t Bytes>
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
  ArgumentWatch<Bytes> arguments(chain, args);
  capture::RunningHook& running = *thread.running;
  // Unrolled, so that each hook has a call instruction of its own for the processor to predict.
#pragma GCC unroll 12
  for (uint32_t index = 0; index < kLongestUnrolled; ++index) {
    enter_link(running, *frame, chain, index);
    arguments.check_after(index, *frame, chain, args);
    if (SHIM_UNLIKELY(frame->call.flags & SHIM_CALL_ANSWERED)) {
      frame->exits_owed = index + 1;
      finish_frame(thread, *frame, arguments.kept());
      watch.charge_as_sample();
      return;
    }
    if (SHIM_UNLIKELY(index + 1 == length)) {
      break;
    }
  }
  frame->exits_owed = length;
  watch.pause();
  return_to_program(thread, frame->call.error_number);

  chain.call_real(args, result);

  if (SHIM_UNLIKELY(current.thread != &thread || owner.pid == 0 || thread.top->token != here)) {
    finish_call({here, nullptr}, args, result, arguments.kept());
    return;
  }
  set_gate(here);
  watch.resume();
  __asm__("" : "+r"(frame));  // or the compiler saves each slot's address from the enter hooks
  frame->call.error_number = *thread.error_number;
  if (SHIM_UNLIKELY(arguments.kept() != nullptr)) {
    finish_frame(thread, *frame, arguments.kept());
    watch.charge_as_sample();
    return;
  }
  const Link* link = chain.links() + length;
  shim_slot* slot = frame->slots() + length;
#pragma GCC unroll 12
  for (uint32_t done = 1; done <= kLongestUnrolled; ++done) {
    running = (--link)->running_exit;
    __atomic_load_n(&link->exit, __ATOMIC_RELAXED)(link->data, &frame->call, --slot);
    if (SHIM_UNLIKELY(done == length)) {
      break;
    }
  }
  pop_frame(thread, *frame);
  watch.charge_as_sample();
  return_to_program(thread, frame->call.error_number);
}

[[gnu::noinline]] void dispatch_timed(const Chain& chain, void* args, void* result,
                                      uintptr_t here) {
  current.untimed_calls = 0;
  dispatch<Stopwatch, kAnyBytes>(chain, chain.length, args, result, here);
}

[[gnu::noinline]] void dispatch_by_walk(const Chain& chain, void* args, void* result,
                                        uintptr_t here) {
  set_gate(here);
  if (Frame* frame = push_frame(*current.thread, chain, args, result, here)) {
    walk_chain(*frame, is_time_to_measure());
  } else {
    set_gate(kGateOpen);
    chain.call_real(args, result);
  }
}

// A chain has one link, or a few that need no general loop, or any.
enum class Links { kOne, kFew, kAny };

// False if the call is left to the chain that it came with.
SHIM_COLD bool invoke_newer_chain(const Chain& chain, void* args, void* result) {
  const Chain* newer = newer_chain(chain, args);
  if (newer != nullptr) {
    newer->start.invoke(&newer->start, args, result);
  }
  return newer != nullptr;
}

template <Links Count, size_t Bytes = 0>
[[gnu::noinline]] void invoke(const shim_chain* start, void* args, void* result) {
  const Chain& chain = *reinterpret_cast<const Chain*>(start);
  const uintptr_t here = arch::stack_pointer();
  if (!is_gate_open()) {
    if (is_behind_run() && invoke_newer_chain(chain, args, result)) {
      return;
    }
    if (!admit(here, true)) {
      make_unadmitted_call(chain, args, result);
      return;
    }
  }
  UnwindWatch watch(here);
  if constexpr (Count == Links::kAny) {
    dispatch_by_walk(chain, args, result, here);
  } else if (is_time_to_measure()) {
    dispatch_timed(chain, args, result, here);
  } else {
    dispatch<NoStopwatch, Bytes>(chain, Count == Links::kOne ? 1 : chain.length, args, result,
                                 here);
  }
  watch.returned();
}

// False, with nothing done, if the call must take the usual way.
template <Facts Kind, class Real>
SHIM_HOT bool dispatch_plainly(const Chain& chain, void* args, void* result,
                               const Real& call_real) {
  const uintptr_t here = arch::stack_pointer();
  const PlainCall call = begin_plain_call<Kind>(chain, here, nullptr, args, result);
  if (SHIM_UNLIKELY(!call)) {
    return false;
  }
  UnwindWatch watch(here);
  call_real();
  if (SHIM_UNLIKELY(current.thread != call.thread || call.thread->top != call.frame ||
                    call.frame->token != here || !end_plain_call<Kind>(call))) {
    finish_call({here, nullptr}, args, result, nullptr);
  }
  watch.returned();
  return true;
}

template <Facts Kind>
void invoke_plainly(const shim_chain* start, void* args, void* result) {
  const Chain& chain = *reinterpret_cast<const Chain*>(start);
  if (!dispatch_plainly<Kind>(chain, args, result, [&] { chain.call_real(args, result); })) {
    invoke<Links::kOne>(start, args, result);
  }
}

// The direct entries, for arguments that each begin a word of their block. A value that is narrower
// than its register is in the low bytes.
using Word = uint64_t;
using Words = std::array<Word, SHIM_DIRECT_WORDS>;
static_assert(SHIM_DIRECT_WORDS == 5 && std::endian::native == std::endian::little);

SHIM_HOT Word call_directly(const Chain& chain, const Words& words) {
  return std::apply(reinterpret_cast<Word (*)(Word, Word, Word, Word, Word)>(chain.binding->real),
                    words);
}

// For a call that a direct entry leaves to `Invoke`.
template <auto Invoke>
[[gnu::noinline]] Word pack_for(Word a, Word b, Word c, Word d, Word e, const Chain& chain) {
  Words words{a, b, c, d, e};
  Word result = 0;
  Invoke(&chain.start, words.data(), &result);
  return result;
}

template <Facts Kind>
Word enter_directly(Word a, Word b, Word c, Word d, Word e, const Chain& chain) {
  Words words{a, b, c, d, e};
  Word result = 0;
  constexpr bool kHasFacts = Kind != Facts::kNone;  // or both may stay in registers
  return dispatch_plainly<Kind>(chain, kHasFacts ? words.data() : nullptr,
                                kHasFacts ? &result : nullptr,
                                [&] { result = call_directly(chain, words); })
             ? result
             : pack_for<invoke<Links::kOne>>(words[0], words[1], words[2], words[3], words[4],
                                             chain);
}

struct PlainEntries {
  decltype(shim_chain::invoke) invoke;
  Word (*direct)(Word, Word, Word, Word, Word, const Chain&);
};

template <Facts Kind>
constexpr PlainEntries kPlainEntries{invoke_plainly<Kind>, enter_directly<Kind>};

// Null unless its only hooks are plain.
const PlainEntries* plain_entries(const Chain& chain) {
  if (chain.facts == nullptr) {
    return chain.is_plain ? &kPlainEntries<Facts::kNone> : nullptr;
  }
  const bool is_formed = chain.facts->descriptor != nullptr || chain.facts->count != nullptr;
  return is_formed ? &kPlainEntries<Facts::kFormed> : &kPlainEntries<Facts::kQuiet>;
}

SHIM_COLD void invoke_after_edge(const Chain& chain, void* args, void* result) {
  if (!invoke_newer_chain(chain, args, result)) {
    chain.call_real(args, result);
  }
}

// For a function whose plugins are all stopped. Both ways are jumps, so it needs no frame.
void invoke_no_hooks(const shim_chain* start, void* args, void* result) {
  const Chain& chain = *reinterpret_cast<const Chain*>(start);
  if (SHIM_UNLIKELY(!is_still_stopped(chain))) {
    invoke_after_edge(chain, args, result);
  } else {
    chain.call_real(args, result);
  }
}

Word enter_no_hooks(Word a, Word b, Word c, Word d, Word e, const Chain& chain) {
  return SHIM_UNLIKELY(!is_still_stopped(chain)) ? pack_for<invoke_no_hooks>(a, b, c, d, e, chain)
                                                 : call_directly(chain, {a, b, c, d, e});
}

void invoke_marker(const shim_chain* start, void* args, void* result) {
  if (!invoke_newer_chain(*reinterpret_cast<const Chain*>(start), args, result)) {
    invoke<Links::kAny>(start, args, result);
  }
}

// Those sizes have code of their own.
template <size_t... Sizes>
shim_chain invoker_for_size(size_t bytes) {
  shim_chain found{invoke<Links::kFew, kAnyBytes>};
  ((found = bytes == Sizes ? shim_chain{invoke<Links::kFew, Sizes>} : found), ...);
  return found;
}

}  // namespace

shim_chain invoker_for(const Chain& chain) {
  if (chain.length == 0 || chain.may_open_window) {
    return {chain.length == 0 ? invoke_no_hooks : invoke_marker};
  }
  if (const PlainEntries* entries = plain_entries(chain)) {
    return {entries->invoke};
  }
  const size_t bytes = watched_bytes(chain);
  if (chain.has_wraps || chain.length > kLongestUnrolled || bytes > kUsualArgumentBytes) {
    return {invoke<Links::kAny>};
  }
  return chain.length == 1 ? shim_chain{invoke<Links::kOne>}
                           : invoker_for_size<0, 4, 8, 16, 24, 32, 40, 48>(bytes);
}

void offer_direct_entry(Chain& chain) {
  static_assert(offsetof(Chain, direct_binding) == offsetof(shim_direct_chain, binding) &&
                offsetof(Chain, direct_entry) == offsetof(shim_direct_chain, entry));
  const shim_function& function = *chain.function;
  static constexpr PlainEntries kNoHooks{invoke_no_hooks, enter_no_hooks};
  const PlainEntries* entries = chain.length == 0 ? &kNoHooks : plain_entries(chain);
  if (entries == nullptr || chain.may_open_window || function.param_count > SHIM_DIRECT_WORDS ||
      function.args_size > sizeof(Words)) {
    return;
  }
  for (uint32_t index = 0; index < function.param_count; ++index) {
    if (function.params[index].offset != index * sizeof(Word)) {
      return;
    }
  }
  chain.direct_entry = reinterpret_cast<shim_any_function>(entries->direct);
  chain.direct_binding = chain.binding;
}

}  // namespace shim
