#include "runtime/dispatch/libc_watch.hpp"

#include <ucontext.h>
#include <unistd.h>

#include "arch/frames.hpp"
#include "arch/stubs.hpp"
#include "runtime/dispatch/function_hooks.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/left_frames.hpp"
#include "runtime/dispatch/onlooker.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/runtime.hpp"
#include "runtime/dispatch/tripwires.hpp"
#include "runtime/stacks/stacks.hpp"

namespace shim {
namespace {

// A child of vfork returns first and overwrites the stack, so no frame of ours may lie between it
// and its caller. This runs beforehand, and makes the next call ask who it is.
template <bool IsVfork>
void before_child(arch::Wire& /*wire*/) {
  if (current.gate > kGateOpen) {
    return;
  }
  current.has_vforked = IsVfork && Runtime::get().has_wraps();
  // The child borrows the thread's state. An earlier one has left its calls' memory behind.
  if (current.has_vforked && is_own_process() && ensure_thread()) {
    current.thread->memory_aside.release(nullptr);
  }
  set_gate(kGateCold);
}

template <int Index>
Redirect watch_jump() {
  using Jump = void (*)(__jmp_buf_tag*, int);
  static shim_any_function real = nullptr;
  const Jump watched = [](__jmp_buf_tag* buffer, int value) {
    abandon_stack_below(arch::stack_pointer_in(buffer));
    abandon_inlined_functions(arch::stack_pointer_in(buffer));
    forget_frames();
    reinterpret_cast<Jump>(real)(buffer, value);
  };
  return {reinterpret_cast<shim_any_function>(watched), &real};
}

shim_any_function real_swapcontext = nullptr;

int swap_contexts(ucontext_t* from, const ucontext_t* to) {
  return reinterpret_cast<decltype(&swap_contexts)>(real_swapcontext)(from, to);
}

// It may return on another thread, or in a forked child, which has no use for its parent's state.
[[gnu::noinline]] int swap_within_call(Thread& parked, ucontext_t* from, const ucontext_t* to) {
  const pid_t pid = getpid();
  const int result = swap_contexts(from, to);
  if (getpid() == pid) {
    Runtime::get().threads().resume(parked);
  }
  return result;
}

int watched_swapcontext(ucontext_t* from, const ucontext_t* to) {
  Thread* parked = Threads::park_current();
  return parked != nullptr ? swap_within_call(*parked, from, to) : swap_contexts(from, to);
}

shim_any_function real_dlclose = nullptr;

int watched_dlclose(void* library) {
  hold_onlooker(true);  // the unwind tables that it is reading must stay
  const int result = reinterpret_cast<decltype(&watched_dlclose)>(real_dlclose)(library);
  stacks::notice_library(load_counts().unloads);
  hold_onlooker(false);
  return result;
}

}  // namespace

Redirects libc_watch() {
  static const std::array wires{lay_wire({nullptr, before_child<true>, nullptr, 0}),
                                lay_wire({nullptr, before_child<false>, nullptr, 0})};
  return {{"vfork", wires[0]},
          {"clone", wires[1]},
          {"swapcontext", redirect_to(watched_swapcontext, real_swapcontext)},
          {"dlclose", redirect_to(watched_dlclose, real_dlclose)},
          {"longjmp", watch_jump<0>()},
          {"_longjmp", watch_jump<1>()},
          {"siglongjmp", watch_jump<2>()},
          {"__longjmp_chk", watch_jump<3>()}};
}

}  // namespace shim
