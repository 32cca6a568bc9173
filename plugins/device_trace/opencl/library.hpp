// The functions of the program's own OpenCL library, which the plugin does not link.
#pragma once

#include <shim/api/opencl.h>

#include <string>

namespace device_trace::opencl {

// A driver may hold its own locks when it calls back, so never call these with one of ours held.
struct Library {
  // Throws if the library is not loaded or is older than OpenCL 1.1.
  static const Library& get();

  decltype(&clGetCommandQueueInfo) queue_info;
  decltype(&clGetDeviceInfo) device_info;
  decltype(&clGetEventInfo) event_info;
  decltype(&clGetEventProfilingInfo) profiling_info;
  decltype(&clGetImageInfo) image_info;
  decltype(&clGetKernelInfo) kernel_info;
  decltype(&clReleaseEvent) release_event;
  decltype(&clRetainEvent) retain_event;
  decltype(&clSetEventCallback) set_event_callback;
};

// `fallback` if the driver refuses.
template <class Value, class Query, class Object>
Value ask(Query query, Object object, cl_uint name, Value fallback = {}) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers
  return query(object, name, sizeof value, &value, nullptr) == CL_SUCCESS ? value : fallback;
}

template <class Query, class Object>
std::string ask_text(Query query, Object object, cl_uint name) {
  size_t size = 0;
  if (query(object, name, 0, nullptr, &size) != CL_SUCCESS) {
    return "?";
  }
  std::string text(size, '\0');
  query(object, name, size, text.data(), nullptr);
  text.resize(std::char_traits<char>::length(text.c_str()));
  return text;
}

inline cl_command_queue queue_of(cl_event event) {
  return ask<cl_command_queue>(Library::get().event_info, event, CL_EVENT_COMMAND_QUEUE);
}

}  // namespace device_trace::opencl
