#include "runtime/dispatch/signal_frame.hpp"

#include <pthread.h>
#include <ucontext.h>

#include <csignal>

#include "arch/signals.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/stacks/stacks.hpp"

namespace shim {
namespace {

using arch::kSmallestSignalFrame;

constexpr uintptr_t kDeepestHook = 256 << 10;

bool is_alternate_stack_entered_after(uintptr_t hook_stack) {
  stack_t alternate{};
  sigaltstack(nullptr, &alternate);
  return (alternate.ss_flags & SS_ONSTACK) != 0 &&
         hook_stack - reinterpret_cast<uintptr_t>(alternate.ss_sp) >= alternate.ss_size;
}

[[gnu::no_sanitize_address]] bool has_changed_mask(uintptr_t address) {
  sigset_t mask{};
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  return mask.__val[0] != reinterpret_cast<const ucontext_t*>(address)->uc_sigmask.__val[0];
}

bool is_called_by_handler(uintptr_t hook_stack) {
  const Undisturbed undisturbed;
  set_gate(kGateHeld);  // or a call that the unwinder makes would come here again
  const bool is_called = stacks::meets_signal_frame(hook_stack);
  set_gate(hook_stack);
  return is_called;
}

}  // namespace

bool is_in_signal_handler(uintptr_t call_stack, uintptr_t hook_stack) {
  const uintptr_t distance = hook_stack - call_stack;
  if (distance < kSmallestSignalFrame) {
    return false;
  }
  if (is_alternate_stack_entered_after(hook_stack)) {
    return true;
  }
  if (distance > kDeepestHook) {
    return false;
  }
  // The frame of a handler that has returned may still lie in memory that nothing has overwritten.
  // Most handlers block a signal, which tells that they are running. The rest take unwinding.
  bool has_frame = false;
  for (uintptr_t address = call_stack & ~uintptr_t{15}; address + kSmallestSignalFrame < hook_stack;
       address += 16) {
    if (arch::looks_like_signal_context(address, hook_stack)) {
      if (has_changed_mask(address)) {
        return true;
      }
      has_frame = true;
    }
  }
  return has_frame && is_called_by_handler(hook_stack);
}

}  // namespace shim
