// The functions of the program's own OpenCL library. A driver may hold its own locks when it calls
// back, so never call them with one of ours held.
#pragma once

#include <shim/api/opencl.h>

#include <shim/support/loaded_opencl.hpp>

namespace device_trace::opencl {

using shim::opencl::loaded;
using shim::opencl::text_of;
using shim::opencl::value_of;

inline cl_command_queue queue_of(cl_event event) {
  return value_of<cl_command_queue>(loaded().clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
}

}  // namespace device_trace::opencl
