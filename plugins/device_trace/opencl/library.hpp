// The functions of the program's own OpenCL library. A driver may hold its own locks when it calls
// back, so never call them with one of ours held.
#pragma once

#include <shim/api/opencl.h>

#include "common/loaded_opencl.hpp"

namespace device_trace::opencl {

using common::opencl::loaded;
using common::opencl::text_of;
using common::opencl::value_of;

inline cl_command_queue queue_of(cl_event event) {
  return value_of<cl_command_queue>(loaded().clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
}

}  // namespace device_trace::opencl
