// The path of a wrapper's call through its chain.
#pragma once

#include "runtime/dispatch/threads.hpp"

namespace shim {

// Chains of the usual lengths have straight-line code.
shim_chain invoker_for(const Chain& chain);

// Gives it the entry of <shim/direct.h>, if its only hooks are plain and its arguments are few.
void offer_direct_entry(Chain& chain);

}  // namespace shim
