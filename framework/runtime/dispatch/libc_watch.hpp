// The libc functions that the dispatcher itself must know about, whatever the adapters.
#pragma once

#include "runtime/redirect/redirect.hpp"

namespace shim {

// vfork and clone, whose child shares the thread's state; the longjmps, which abandon calls; and
// swapcontext, which leaves them for a while.
Redirects libc_watch();

}  // namespace shim
