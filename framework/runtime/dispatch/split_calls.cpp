#include "runtime/dispatch/split_calls.hpp"

#include "arch/frames.hpp"
#include "runtime/dispatch/cost.hpp"
#include "runtime/dispatch/plain_calls.hpp"
#include "runtime/dispatch/windows.hpp"

namespace shim {
namespace {

// The two halves of a call are measured apart.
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

// The thread must have been admitted.
shim_entry enter_split_call(const Chain& chain, void* args, void* result, CallName name) {
  set_gate(arch::stack_pointer());
  Thread& thread = *current.thread;
  Frame* frame = push_frame(thread, chain, args, result, name.token);
  if (frame == nullptr) {
    set_gate(kGateOpen);
    return SHIM_ENTRY_PASSED;
  }
  frame->key = name.key;
  frame->kept = chain.kept_bytes != 0
                    ? static_cast<char*>(frame->call.allocate(&frame->call, chain.kept_bytes))
                    : nullptr;
  const bool is_answered = measure_if_due([&] {
    bool is_over = false;
    while (!is_over && frame->exits_owed < chain.length) {
      const uint32_t index = frame->exits_owed++;
      is_over = enter_link(*thread.running, *frame, chain, index);
      if (frame->kept != nullptr) {
        keep_arguments(chain.links()[index], args, frame->kept);
      }
    }
    return is_over;
  });
  return_to_program(thread, frame->call.error_number);
  return is_answered ? SHIM_ENTRY_ANSWERED : SHIM_ENTRY_OPEN;
}

// The chain that the call takes, or null if it passes.
SHIM_HOT const Chain* admitted_chain(const Chain& given, void* args) {
  const Chain* newer =
      SHIM_UNLIKELY(is_behind_run() || given.may_open_window) ? newer_chain(given, args) : nullptr;
  const Chain* chain = newer != nullptr ? newer : &given;
  return chain->length != 0 && may_dispatch(arch::stack_pointer(), false) ? chain : nullptr;
}

[[gnu::noinline]] shim_entry enter_with_hooks(const Chain& given, void* args, void* result,
                                              CallName name) {
  const Chain* chain = admitted_chain(given, args);
  return chain != nullptr ? enter_split_call(*chain, args, result, name) : SHIM_ENTRY_PASSED;
}

[[gnu::noinline]] void exit_with_hooks(const void* key, void* args, void* result) {
  if (current.thread != nullptr && has_own_memory()) {
    measure_if_due([=] { return finish_call({0, key}, args, result, nullptr), true; });
  }
}

}  // namespace

uint64_t enter_callback(shim_binding* binding, void* args, void* result, bool* answered) {
  const Chain* chain = Chains::chain_for_call(*binding);
  shim_entry entry = SHIM_ENTRY_PASSED;
  uint64_t token = 0;
  chain = chain != nullptr ? admitted_chain(*chain, args) : nullptr;
  if (chain != nullptr) {
    Thread& thread = *current.thread;
    // With the thread's id, so that a token from another thread or the parent matches nothing.
    token = kCallbackToken | uint64_t{thread.status->thread_id} << 40 |
            (++thread.callback_count & ((uint64_t{1} << 40) - 1));
    entry = enter_split_call(*chain, args, result, {token, reinterpret_cast<const void*>(token)});
  }
  if (answered != nullptr) {
    *answered = entry == SHIM_ENTRY_ANSWERED;
  }
  return entry != SHIM_ENTRY_PASSED ? token : 0;
}

void exit_callback(uint64_t token, void* args, void* result) {
  if (token != 0) {
    exit_with_hooks(reinterpret_cast<const void*>(token), args, result);
  }
}

uint32_t enter_at(shim_binding* binding, void* args, void* result, uintptr_t place,
                  const void* key) {
  const Chain* chain = Chains::chain_for_call(*binding);
  if (chain == nullptr) {
    return SHIM_ENTRY_PASSED;
  }
  if (chain->is_plain && begin_plain_call(*chain, place, key)) {
    return SHIM_ENTRY_OPEN;
  }
  if (chain->length == 0 && (chain = chain_with_hooks(*chain->binding)) == nullptr) {
    return SHIM_ENTRY_PASSED;
  }
  return enter_with_hooks(*chain, args, result, {place, key});
}

void exit_at(const void* key, void* args, void* result) {
  if (!end_plain_call(key)) {
    exit_with_hooks(key, args, result);
  }
}

}  // namespace shim
