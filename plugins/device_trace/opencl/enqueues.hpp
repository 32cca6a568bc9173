// Gives each command an event, and describes it.
#pragma once

#include "events.hpp"

namespace device_trace::opencl {

// It goes by the names of parameters, and so covers every clEnqueue function of the adapter.
void watch_enqueues(shim::Host& host, Commands& commands, Events& events);

}  // namespace device_trace::opencl
