// What the two sides of a borrowed signal share: its delivery, and its disguise from the program.
#pragma once

#include <atomic>

#include "runtime/dispatch/borrowed_signal.hpp"
#include "runtime/recorder/quiet_lock.hpp"

namespace shim::signal_loan {

constexpr int kSignal = kBorrowedSignal;

using Action = struct sigaction;

struct Loan {
  Instance* instance;  // null once its runtime has gone, as the program may still come here
  shim_signal_handler handler;
  size_t smallest_stack_bytes;  // the kernel's frame, and ours until it changes stacks
  QuietMutex mutex{};           // guards the rest
  Action program_action{};
  sigset_t masks_extended{};  // the program's handlers that block the signal without knowing
};

inline Loan* loan = nullptr;

inline shim_any_function real_sigaction = nullptr;
inline shim_any_function real_sigaltstack = nullptr;

inline int set_action(int number, const Action* action, Action* old) {
  return reinterpret_cast<decltype(&set_action)>(real_sigaction)(number, action, old);
}

inline int set_stack(const stack_t* stack, stack_t* old) {
  return reinterpret_cast<decltype(&set_stack)>(real_sigaltstack)(stack, old);
}

inline bool has_signal(const sigset_t& set) { return sigismember(&set, kSignal) == 1; }

inline bool has_handler(const Action& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

// The kernel drops a signal for a thread that has one of that number pending, so one of ours can
// swallow the program's. pthread_kill notes in its target that one is owed, and marks what it sends
// with the loan's address. Whichever signal comes first pays.
__attribute__((tls_model("initial-exec"))) inline thread_local std::atomic<bool> is_owed;

// Ours, with the flags that the program's action calls for.
void install_handler();

// Ours stands in where the program has none, or one that no signal would fit on.
void cover_alternate_stack(WatchedThread& thread);

}  // namespace shim::signal_loan
