// One signal that a plugin uses while the program believes it its own. See shim_threads.
#pragma once

#include "runtime/dispatch/thread_watch.hpp"

namespace shim {

// Of the three signals that are ignored by default, the one that programs hardly use.
constexpr int kBorrowedSignal = SIGURG;

// Returns the signal, or 0 if it is lent already. Until it is, the other functions do nothing.
int lend_signal(Instance& instance, const shim_signal_handler& handler);
void forget_borrower();

// Redirect these, and then take the signal.
Redirects signal_redirects();
void take_signal();
bool is_signal_lent();

// Puts the program's action back. Threads keep our alternate stacks, which only they can change.
void return_signal();

// Unblocks it in the calling thread, and gives that an alternate stack if it has none.
void open_thread_to_signal(WatchedThread& thread);

// The same from within the signal's handler, whose context is what lasts.
void open_thread_to_signal(WatchedThread& thread, ucontext_t& context);

// Tells the plugin that the calling thread takes its signals no more.
void give_signal_back(WatchedThread& thread);

// False if the calling thread is running on it.
bool withdraw_alternate_stack(WatchedThread& thread);

void restart_signal_after_fork();

}  // namespace shim
