#include "base/environment.hpp"

#include <dlfcn.h>
#include <link.h>

#include <chrono>
#include <climits>
#include <cstdlib>

#include "base/raw_file.hpp"
#include "base/text.hpp"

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

char state_of_process(int64_t pid) {
  std::array<char, 128> buffer{};
  const std::string_view text =
      RawFile(FixedText<40>("/proc/", pid, "/stat").c_str(), O_RDONLY).read(buffer);
  const size_t name_end = text.rfind(") ");
  return name_end != std::string_view::npos && name_end + 2 < text.size() ? text[name_end + 2]
                                                                          : '\0';
}

std::string start_of_process(int64_t pid) {
  constexpr size_t kPlaceAfterName = 19;
  std::array<char, 1024> buffer{};
  const std::string_view text =
      RawFile(FixedText<40>("/proc/", pid, "/stat").c_str(), O_RDONLY).read(buffer);
  const Strings fields = split(std::string(text.substr(text.rfind(')') + 1)), ' ');
  return fields.size() > kPlaceAfterName ? fields[kPlaceAfterName] : "";
}

bool is_alive(int64_t pid) {
  const char state = state_of_process(pid);
  // The first thread may have ended alone.
  return state == 'Z' ? list_directory("/proc/" + std::to_string(pid) + "/task", "").size() > 1
                      : state != '\0';
}

int64_t now_unix_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

Path user_directory() {
  const Path home = environment("HOME");
  return home.is_absolute() ? home / ".habana" : Path();
}

}  // namespace shim
