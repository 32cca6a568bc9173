// For changing a running interpreter's evaluator of frames, which Python's own setter does only for
// a thread that has the GIL.
#pragma once

#include "adapters/python/interpreter.hpp"

namespace shim::python {

// The word of that interpreter which holds it. Null if it cannot be found.
void** place_of_evaluator(const Interpreter& python, void* interpreter);

}  // namespace shim::python
