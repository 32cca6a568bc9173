// Notes how this process and its children end. All but the first works in a signal handler.
#pragma once

#include "config/plan.hpp"
#include "runtime/redirect/redirect.hpp"

namespace shim {

// _exit and its kin, and the waits, by which a child's crash is known. `plan` must stay.
Redirects ending_redirects(const Plan& plan);

// For shim_held_events. Not for a signal handler either.
void add_collector(void (*collect)(void*), void* data);

void note_exit(int status);

// Shim leaves, and the process goes on.
void note_detach();

// Around an exec, which returns only if it fails.
void note_exec();
void note_failed_exec();

// A filter may punish any system call that the program does not make itself.
bool may_have_seccomp_filter();

}  // namespace shim
