#include <fnmatch.h>

#include <algorithm>
#include <shim/support/globs.hpp>

namespace shim {
namespace {

bool fits_any(const Strings& globs, const char* name, const char* alias) {
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    return fnmatch(glob.c_str(), name, 0) == 0 ||
           (alias != nullptr && fnmatch(glob.c_str(), alias, 0) == 0);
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
