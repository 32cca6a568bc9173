// What compilers have the program's own functions call, turned into calls of the chain.
#pragma once

#include <cstdint>
#include <string_view>

#include "arch/entries.hpp"

namespace shim {

class ProgramFunctions;

struct DepthLimit {
  uint32_t last;   // the depth of the deepest function that gets a frame
  bool is_chosen;  // by the user, so that the deeper ones are not lost
};
extern constinit DepthLimit depth_limit __attribute__((visibility("hidden")));

// For functions that have no exit hook; see arch::set_entry_hooks.
bool watch_function_quickly(arch::EntryCall& call);

// Puts ours in place of libc's. `max_depth` is that of GeneralSettings.functions.
void hook_functions(ProgramFunctions& functions, uint32_t max_depth);

// For a hook that is still called long after its attach.
void forget_hooked_functions();

bool is_function_hook(std::string_view symbol);

// Ends those that are open on this thread, as the program has ended within them.
void end_functions_at_exit();

// Before a longjmp to the function at that place on the stack.
void abandon_inlined_functions(uintptr_t place);

}  // namespace shim
