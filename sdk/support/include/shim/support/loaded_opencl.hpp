// The functions of the libOpenCL that the program has loaded.
#pragma once

#include <shim/support/loaded_library.hpp>
#include <shim/support/opencl.hpp>

namespace shim::opencl {

// For use once the program has made an OpenCL call, and also during exit. Throws if there is none.
inline const Api& loaded() {
  static const Api functions([] {
    const std::string path = loaded_library({"libOpenCL.so", "libOpenCL-"});
    void* library = dlopen(path.empty() ? "libOpenCL.so.1" : path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) {
      throw std::runtime_error("cannot find the program's libOpenCL");
    }
    return library;
  }());
  return functions;
}

}  // namespace shim::opencl
