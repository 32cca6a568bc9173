// Two versions run some methods without their evaluator once a line is hot: 3.11 a __getitem__, and
// 3.13 an __init__.
#pragma once

#include "adapters/python/interpreter.hpp"

namespace shim::python {

// Prevents that, for the interpreter whose GIL is held. False if it could not.
bool close_shortcuts(const Interpreter& python);

}  // namespace shim::python
