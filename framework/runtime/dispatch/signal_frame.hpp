// Tells a signal handler's call during a hook, which is lost, from the plugin's own.
#pragma once

#include <cstdint>

namespace shim {

// Whether a handler is running that interrupted the stack between the two addresses. The program's
// handlers are left as they are, so this looks for the frame that the kernel pushed. `hook_stack`
// is what the gate holds.
bool is_in_signal_handler(uintptr_t call_stack, uintptr_t hook_stack);

}  // namespace shim
