// A thread's Python frames, for its stacks.
#pragma once

#include "adapters/python/interpreter.hpp"

namespace shim::python {

void add_frames_to_stacks(const Interpreter& python);

}  // namespace shim::python
