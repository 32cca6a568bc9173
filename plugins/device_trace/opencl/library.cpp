#include "library.hpp"

#include "common/loaded_library.hpp"

namespace device_trace::opencl {
namespace {

Library load() {
  void* handle = common::open_loaded_opencl();
  const auto find = [handle]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    if (function == nullptr) {
      throw std::runtime_error(std::string("the program's OpenCL library has no ") + name);
    }
  };
  Library library{};
  find(library.queue_info, "clGetCommandQueueInfo");
  find(library.device_info, "clGetDeviceInfo");
  find(library.event_info, "clGetEventInfo");
  find(library.profiling_info, "clGetEventProfilingInfo");
  find(library.image_info, "clGetImageInfo");
  find(library.kernel_info, "clGetKernelInfo");
  find(library.release_event, "clReleaseEvent");
  find(library.retain_event, "clRetainEvent");
  find(library.set_event_callback, "clSetEventCallback");
  return library;
}

}  // namespace

const Library& Library::get() {
  static const Library library = load();
  return library;
}

}  // namespace device_trace::opencl
