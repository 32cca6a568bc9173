// Two versions run some methods without their evaluator once a loop is hot. These prevent that.
#pragma once

#include "adapters/python/interpreter.hpp"

namespace shim::python {

// For 3.11, after a frame that may have been the body of a class with a __getitem__.
void keep_subscripts_traced(const Interpreter& python, uintptr_t frame);

// For 3.13, before the frame of an __init__.
void keep_initializers_traced(const Interpreter& python, uintptr_t frame);

}  // namespace shim::python
