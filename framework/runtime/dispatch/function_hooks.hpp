// What compilers have the program's own functions call, turned into calls of the chain.
#pragma once

#include <cstdint>
#include <string_view>

namespace shim {

class ProgramFunctions;

// Puts ours in place of libc's. `max_depth` is that of GeneralSettings.functions.
void hook_functions(ProgramFunctions& functions, uint32_t max_depth);

bool is_function_hook(std::string_view symbol);

// Ends those that are open on this thread, as the program has ended within them.
void end_functions_at_exit();

// Before a longjmp to the function at that place on the stack.
void abandon_inlined_functions(uintptr_t place);

}  // namespace shim
