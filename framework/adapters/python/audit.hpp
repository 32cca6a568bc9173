// Python's audit events, which are the moments at which an adapter holds the GIL. A program can
// neither list nor remove a hook that is written in C.
#pragma once

#include "adapters/python/interpreter.hpp"

namespace shim::python {

// The last event of an interpreter. The program may then start another.
constexpr std::string_view kLastEvent = "cpython._PySys_ClearAuditHooks";

// `arguments` is a tuple. If Python runs already, the first event has no name and no arguments.
// Each adapter may call this once.
void watch_events(const Interpreter& python,
                  void (*handle)(std::string_view event, uintptr_t arguments));

}  // namespace shim::python
