// The libc functions that the dispatcher itself must know about, whatever the adapters.
#pragma once

#include "runtime/redirect/redirect.hpp"

namespace shim {

// vfork and clone, whose child shares the thread's state; the longjmps, which abandon calls;
// swapcontext, which leaves them for a while; and dlclose, after which addresses mean other code.
Redirects libc_watch();

}  // namespace shim
