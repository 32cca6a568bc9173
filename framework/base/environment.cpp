#include "base/environment.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>

namespace shim {

std::string environment(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

Path install_prefix() {
  Dl_info symbol{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&install_prefix), &symbol, reinterpret_cast<void**>(&object),
          RTLD_DL_LINKMAP);
  const bool in_executable = object->l_name[0] == '\0';
  return std::filesystem::canonical(in_executable ? "/proc/self/exe" : object->l_name)
      .parent_path()
      .parent_path();
}

Path user_directory() {
  const Path home = environment("HOME");
  return home.is_absolute() ? home / ".habana" : Path();
}

}  // namespace shim
