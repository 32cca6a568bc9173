// One signal that a plugin uses while the program believes it its own. See shim_threads.
#pragma once

#include "runtime/dispatch/thread_watch.hpp"

namespace shim {

// Returns the signal, or 0 if it is lent already. Until it is, the other functions do nothing.
int lend_signal(Instance& instance, const shim_signal_handler& handler);
void forget_borrower();

// Redirect these, and then take the signal.
Redirects signal_redirects();
void take_signal();

// Unblocks it in the calling thread, and gives that an alternate stack if it has none.
void open_thread_to_signal(WatchedThread& thread);

// Tells the plugin that the calling thread takes its signals no more.
void give_signal_back(WatchedThread& thread);

// False if the calling thread is running on it.
bool withdraw_alternate_stack(WatchedThread& thread);

void restart_signal_after_fork();

}  // namespace shim
