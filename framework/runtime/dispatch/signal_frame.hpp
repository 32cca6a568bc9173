// Tells a signal handler's call during a hook, which is lost, from the plugin's own.
#pragma once

#include <cstdint>

namespace shim {

// Whether a handler is running that interrupted the stack between the two addresses. The program's
// handlers are left as they are, so this looks for the frame that the kernel pushed. It misses a
// handler that blocks nothing (SA_NODEFER with an empty mask) on the thread's own stack.
bool is_in_signal_handler(uintptr_t call_stack, uintptr_t hook_stack);

}  // namespace shim
