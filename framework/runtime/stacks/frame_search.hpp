// The kernel tells a sleeping thread's stack pointer, but not its frame pointer.
#pragma once

#include "arch/frames.hpp"
#include "runtime/stacks/stack_memory.hpp"

namespace shim::stacks {

// Looks for the frame's return address on the stack. 0 if there is none.
uintptr_t search_frame_pointer(StackMemory& memory, const arch::Frame& frame);

}  // namespace shim::stacks
