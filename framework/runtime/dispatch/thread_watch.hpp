// Tells plugins of every thread, also one that makes no call. See shim_threads.
#pragma once

#include <shim/threads.h>

#include "loader/instance.hpp"
#include "runtime/redirect/redirect.hpp"

namespace shim {

// It lies at the top of a mapping, with its two stacks below and the plugins' states above.
struct alignas(64) WatchedThread {
  static constexpr size_t kHandlerStackBytes = 64 << 10;
  static constexpr size_t kAlternateStackBytes = 256 << 10;

  char* handler_stack_top() { return reinterpret_cast<char*>(this); }
  stack_t alternate_stack() {
    return {handler_stack_top() - kHandlerStackBytes - kAlternateStackBytes, 0,
            kAlternateStackBytes};
  }
  char* states() { return reinterpret_cast<char*>(this + 1); }

  void (*routine)();
  void* argument;
  bool is_changing_mask;  // for the program
  // What the program believes of the borrowed signal and of its alternate stack.
  bool is_signal_blocked;
  bool has_given_signal_back;
  stack_t program_stack;
  size_t state_room;
  // Whether its states are in use, and then its place in the list of such threads.
  bool is_started;
  WatchedThread* next;
  WatchedThread* previous;
};

extern __thread WatchedThread* watched_thread
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

// Forgets what the plugins of an earlier runtime asked for.
const shim_threads* offer_thread_watch();

// The libc functions that the plugins' requests depend on. Redirect them before `watch_threads`.
Redirects thread_watch_redirects();

// Begins with the calling thread. Not within a HostScope, which would restore the signal mask.
void watch_threads();

// The same for a process that Shim has joined. The threads that are there already begin in a signal
// handler when they next use the CPU, so that no system call is disturbed. `invite_threads` returns
// how many it cannot reach.
void open_thread_watch();
size_t invite_threads(const std::vector<pid_t>& deaf, bool includes_caller);
bool accept_invitation(const siginfo_t& info, ucontext_t& context);
void withdraw_invitations();

// Ends the states of all threads.
void end_thread_watch();

void restart_thread_watch_after_fork();

}  // namespace shim
