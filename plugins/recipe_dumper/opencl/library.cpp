#include "library.hpp"

#include <link.h>

#include <filesystem>
#include <stdexcept>

namespace recipe_dumper::opencl {
namespace {

// Python loads the library privately, and a wheel's copy has a name of its own.
void* find_library() {
  std::string path;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* found) {
        const std::string name = std::filesystem::path(object->dlpi_name).filename();
        const bool is_it = name.starts_with("libOpenCL.so") || name.starts_with("libOpenCL-");
        *static_cast<std::string*>(found) = is_it ? object->dlpi_name : "";
        return is_it ? 1 : 0;
      },
      &path);
  void* library = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) {
    throw std::runtime_error("cannot find the program's libOpenCL");
  }
  return library;
}

}  // namespace

const Api& api() {
  static const Api functions(find_library());  // has no destructor, so it outlasts exit
  return functions;
}

}  // namespace recipe_dumper::opencl
