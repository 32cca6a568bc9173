// Finds a library that the program has loaded. Python loads libraries privately, and wheels rename
// them, so neither RTLD_DEFAULT nor a fixed name would.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <initializer_list>
#include <shim/support/text.hpp>
#include <stdexcept>

namespace shim {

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

template <class Function>
Function* function_in(void* library, const char* name) {
  void* address = dlsym(library, name);
  if (address == nullptr) {
    throw std::runtime_error(dlerror());
  }
  return reinterpret_cast<Function*>(address);
}

// A function that a header declares, from a handle of dlopen. Throws if it is missing.
#define SHIM_FUNCTION_IN(library, name) shim::function_in<decltype(name)>(library, #name)

}  // namespace shim
