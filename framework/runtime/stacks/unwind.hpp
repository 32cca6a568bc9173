// The walk up a thread's stack.
#pragma once

#include <shim/onlooker.h>
#include <ucontext.h>

#include <span>

#include "runtime/stacks/frame_rules.hpp"

namespace shim::stacks {

// See shim_stacks.unwind.
uint32_t unwind(FrameRules& rules, const ucontext_t* signal_context,
                std::span<uintptr_t> addresses);

// See shim_onlooker.unwind.
uint32_t unwind(FrameRules& rules, const shim_sleeper& sleeper, std::span<uintptr_t> addresses);

// Whether the callers, up to that place on the stack, include a signal handler.
bool meets_signal_frame(FrameRules& rules, uintptr_t limit);

}  // namespace shim::stacks
