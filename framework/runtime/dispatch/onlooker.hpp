// The thread behind <shim/onlooker.h>.
#pragma once

#include <shim/onlooker.h>

#include "runtime/redirect/redirect.hpp"

namespace shim {

const shim_onlooker* offer_onlooker();

// The libc functions that it must step aside for. None unless a plugin has claimed it.
Redirects onlooker_redirects();

// The same for syscall(), ahead of any wrapper that it has there.
void add_onlooker_to_syscall(Redirects& redirects);

// Until each hold is let go, it does not look. For when the process may end at any moment.
void hold_onlooker(bool is_held);

// When the first returns the thread is gone, until each dismissal has had its recall.
void dismiss_onlooker();
void recall_onlooker();

// In the parent.
void tell_onlooker_of_fork();

void restart_onlooker_after_fork();

}  // namespace shim
