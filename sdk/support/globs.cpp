#include <fnmatch.h>

#include <algorithm>
#include <shim/support/globs.hpp>

namespace shim {
namespace {

// Most names differ before the first wildcard, and fnmatch is slow to find that.
bool fits_glob(const char* glob, const char* name) {
  size_t same = 0;
  while (glob[same] != '\0' && glob[same] == name[same] && glob[same] != '*' && glob[same] != '?' &&
         glob[same] != '[' && glob[same] != '\\') {
    ++same;
  }
  return std::string_view("*?[\\").find(glob[same]) == std::string_view::npos
             ? glob[same] == name[same]
             : fnmatch(glob, name, 0) == 0;
}

bool fits_any(const Strings& globs, const char* name, const char* alias) {
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    return fits_glob(glob.c_str(), name) || (alias != nullptr && fits_glob(glob.c_str(), alias));
  });
}

}  // namespace

GlobList::GlobList(const Strings& globs) {
  for (const std::string& glob : globs) {
    if (glob.starts_with('!')) {
      excluded_.push_back(glob.substr(1));
    } else {
      wanted_.push_back(glob);
    }
  }
}

bool GlobList::matches_any(const Strings& names) const {
  return std::ranges::any_of(names,
                             [this](const std::string& name) { return matches(name.c_str()); });
}

bool GlobList::matches(const char* name, const char* alias) const {
  return (wanted_.empty() || fits_any(wanted_, name, alias)) && !fits_any(excluded_, name, alias);
}

}  // namespace shim
