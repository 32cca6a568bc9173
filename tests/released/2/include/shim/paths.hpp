// Replacing the paths of any function whose adapter marks them. It uses the heap only where that
// function does, so it works in a signal handler and in a child of vfork.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <shim/call.hpp>
#include <string>
#include <string_view>

namespace shim {

inline bool takes_path(const shim_function& function) {
  return std::ranges::any_of(params_of(function), [](const shim_field& param) {
    return (param.flags & SHIM_FIELD_PATH) != 0;
  });
}

// The path of a directory's descriptor, or of AT_FDCWD. Null if /proc does not tell.
inline const char* folder_of(const AnyCall& call, int descriptor) {
  const char* link = descriptor == AT_FDCWD
                         ? "/proc/thread-self/cwd"
                         : call.keep("/proc/thread-self/fd/", std::to_string(descriptor));
  char* folder = call.allocate<char>(PATH_MAX).data();
  return readlink(link, folder, PATH_MAX - 1) > 0 && *folder == '/' ? folder : nullptr;
}

// Absolute paths without ".", ".." or a slash at the end, and what stands for each.
using Places = std::map<std::string, std::string, std::less<>>;

// Replaces the deepest of `places` that an absolute path leads through, or returns the path itself.
// As at a mount point, ".." leads out of a place again, if its parent exists.
inline const char* replace_place(const AnyCall& call, const char* path, const Places& places) {
  if (path == nullptr || *path != '/') {
    return path;
  }
  const char* replaced = path;
  char* plain = call.keep(path);  // the way so far, without "." and ".."
  std::string_view way;
  for (const char* rest = path; *rest != '\0';) {
    const std::string_view step(rest, 1 + std::strcspn(rest + 1, "/"));
    rest += step.size();
    if (step == "/..") {
      const bool leaves_place = places.contains(way);
      way = way.substr(0, way.rfind('/'));
      const char* parent = leaves_place ? replace_place(call, call.keep(way, "/"), places) : "";
      if (leaves_place && access(parent, F_OK) == 0) {
        replaced = call.keep(parent, *rest == '/' ? rest + 1 : ".");
      }
    } else if (step != "/" && step != "/.") {
      way = {plain, way.size() + step.copy(plain + way.size(), step.size())};
      const auto place = places.find(way);
      replaced = place != places.end() ? call.keep(place->second, rest) : replaced;
    }
  }
  return replaced;
}

// After a pass of getcwd, realpath or the like, makes the call return `replace(const char* path)`.
// That goes into the program's "buffer" or else into memory from malloc, and fails if it is too
// long.
template <class Replace>
void replace_returned_path(const AnyCall& call, Replace replace) {
  char*& path = *static_cast<char**>(call.result().address());
  const char* other = path != nullptr ? replace(path) : nullptr;
  if (other == path) {
    return;
  }
  const auto number = [&call](const char* name) {
    const std::optional<Value> value = call.arg(name);
    return static_cast<size_t>(value ? value->integer().value_or(0) : 0);
  };
  const bool has_buffer = number("buffer") != 0;
  const size_t capacity = number("capacity");
  const size_t size = std::strlen(other) + 1;
  char* room = nullptr;
  if (size > (capacity != 0 ? capacity : has_buffer ? PATH_MAX : size)) {
    call.error_number() = capacity != 0 ? ERANGE : ENAMETOOLONG;
  } else if ((room = has_buffer ? path
                                : static_cast<char*>(
                                      std::realloc(path, std::max(size, capacity)))) == nullptr) {
    call.error_number() = ENOMEM;
  } else {
    std::copy_n(other, size, room);
  }
  if (room == nullptr && !has_buffer) {
    std::free(path);
  }
  path = room;
}

// Looks for a program as execvp does, but in the replacements of PATH's folders.
template <class Replace>
const char* find_replaced_program(const AnyCall& call, const char* name, Replace replace) {
  const char* replaced = nullptr;
  for (const char* rest = std::getenv("PATH"); rest != nullptr;) {
    const std::string_view folder(rest, std::strcspn(rest, ":"));
    rest = rest[folder.size()] == ':' ? rest + folder.size() + 1 : nullptr;
    const char* given = call.keep(folder.empty() ? "." : folder, "/", name);
    const char* used = replace(given, AT_FDCWD);
    replaced = used != given ? used : replaced;
    struct stat status {};
    if (stat(used, &status) == 0 && S_ISREG(status.st_mode) && access(used, X_OK) == 0) {
      return replaced != nullptr ? used : name;
    }
  }
  return replaced != nullptr ? replaced : name;
}

// Lets the call proceed with `replace(const char* path, int directory)` for each path that is not
// empty. That returns the path itself, or another that lasts for the call. A template's replacement
// must keep its last component, which is copied back to the program.
template <class Replace>
void proceed_with_paths(Wrapped<AnyCall>& call, Replace replace) {
  int directory = AT_FDCWD;
  char* given_template = nullptr;
  const char* used_template = nullptr;
  for (const shim_field& param : params_of(call.function())) {
    const Value value = call.arg(param);
    if ((param.flags & SHIM_FIELD_DIRECTORY) != 0) {
      directory = static_cast<int>(value.integer().value_or(AT_FDCWD));
    }
    if ((param.flags & SHIM_FIELD_PATH) == 0) {
      continue;
    }
    if (const char* path = value.string(); path != nullptr && *path != '\0') {
      const bool is_searched =
          (param.flags & SHIM_FIELD_SEARCHED) != 0 && std::strchr(path, '/') == nullptr;
      value.set_pointer(is_searched ? find_replaced_program(call, path, replace)
                                    : replace(path, directory));
      if ((param.flags & SHIM_FIELD_TEMPLATE) != 0 && value.string() != path) {
        given_template = const_cast<char*>(path);
        used_template = call.keep(value.string());
        value.set_pointer(used_template);
      }
    }
    directory = AT_FDCWD;
  }
  call.proceed();
  if (given_template == nullptr) {
    return;
  }
  // mktemp fails by emptying its template, and like mkdtemp returns it.
  const std::string_view used = used_template;
  const std::string_view name = used.substr(used.rfind('/') + 1);
  const size_t size = std::strlen(given_template);
  if (used.empty()) {
    *given_template = '\0';
  } else if (name.size() <= size) {
    name.copy(given_template + size - name.size(), name.size());
  }
  if (call.result().integer() == reinterpret_cast<intptr_t>(used_template)) {
    call.result().set_pointer(given_template);
  }
}

}  // namespace shim
