// Finds a library that the program has loaded. Python loads libraries privately, and wheels rename
// them, so neither RTLD_DEFAULT nor a fixed name would.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <initializer_list>
#include <stdexcept>

#include "common/text.hpp"

namespace common {

// The path of the first whose file name has one of the prefixes, or empty.
inline std::string loaded_library(std::initializer_list<std::string_view> prefixes) {
  struct Search {
    std::initializer_list<std::string_view> prefixes;
    std::string path;
  } search{prefixes, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* data) {
        auto& [wanted, path] = *static_cast<Search*>(data);
        const std::string_view name = file_name_of(object->dlpi_name);
        if (std::ranges::none_of(wanted,
                                 [name](auto prefix) { return name.starts_with(prefix); })) {
          return 0;
        }
        path = object->dlpi_name;
        return 1;
      },
      &search);
  return search.path;
}

// A handle of the one that the adapter takes. Throws if there is none.
inline void* open_loaded_opencl() {
  const std::string path = loaded_library({"libOpenCL.so", "libOpenCL-"});
  void* library = dlopen(path.empty() ? "libOpenCL.so.1" : path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) {
    throw std::runtime_error("cannot find the program's libOpenCL");
  }
  return library;
}

}  // namespace common
