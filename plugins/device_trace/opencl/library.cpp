#include "library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <stdexcept>

namespace device_trace::opencl {
namespace {

// Python loads the library privately, and wheels change its name, so neither RTLD_DEFAULT nor a
// fixed name finds it. The first is the one that the adapter takes.
void* open_loaded_library() {
  std::string path;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* found) {
        const std::string_view name = object->dlpi_name;
        if (!name.substr(name.rfind('/') + 1).starts_with("libOpenCL")) {
          return 0;
        }
        *static_cast<std::string*>(found) = name;
        return 1;
      },
      &path);
  return dlopen(path.empty() ? "libOpenCL.so.1" : path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

Library load() {
  void* handle = open_loaded_library();
  const auto find = [handle]<class Function>(Function& function, const char* name) {
    function = handle != nullptr ? reinterpret_cast<Function>(dlsym(handle, name)) : nullptr;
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
