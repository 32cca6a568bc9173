// A thread's Python frames, for its stacks.
#pragma once

#include <string_view>

#include "adapters/python/interpreter.hpp"

namespace shim::python {

void add_frames_to_stacks(const Interpreter& python);

// For each audit event. New code may lie where freed code did, whose frames are remembered.
void notice_new_code(std::string_view event);

// After each load of a library. The standard library's extensions count as the interpreter, since
// some builds have them within it.
void notice_standard_extensions();

// So that the next attach is told too if the frames cannot be read.
void tell_of_obstacle_again();

}  // namespace shim::python
