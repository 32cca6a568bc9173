// Stack frames as people read them.
#pragma once

#include <shim/events.h>

#include <string>

namespace trace_analyzer {

// Whether it is in neither a system library nor its headers.
bool is_own(const shim_frame& frame);

// The innermost such frame of a stack. Failing that, the innermost.
const shim_frame& own_frame(const shim_frame& stack);

// The innermost frame of the program's own scripts, or else of any script. It may be null.
const shim_frame* script_frame(const shim_frame* stack);

// As in "heat.c:41", or else the module's file name.
std::string show_place(const shim_frame& frame);

}  // namespace trace_analyzer
