#include "base/environment.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <climits>
#include <cstdlib>

namespace shim {

std::string environment(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

namespace {

Path find_install_prefix() {
  Dl_info symbol{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&install_prefix), &symbol, reinterpret_cast<void**>(&object),
          RTLD_DL_LINKMAP);
  const bool in_executable = object->l_name[0] == '\0';
  return std::filesystem::canonical(in_executable ? "/proc/self/exe" : object->l_name)
      .parent_path()
      .parent_path();
}

}  // namespace

// Never destroyed, because the program's calls may come after static destructors.
Path install_prefix() {
  static const Path& prefix = *new Path(find_install_prefix());
  return prefix;
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

int64_t now_unix_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

Path user_directory() {
  const Path home = environment("HOME");
  return home.is_absolute() ? home / ".habana" : Path();
}

}  // namespace shim
