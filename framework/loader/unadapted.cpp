#include "loader/unadapted.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstring>

namespace shim {

extern const char* const kUnadaptedLibraries;

std::optional<Unseen> UnadaptedLibraries::examine(const char* soname) const {
  // Every process asks about each of its libraries, and few need the list parsed.
  constexpr size_t kPlainLetters = 6;
  const std::string start = std::string(soname).substr(0, kPlainLetters);
  if (start.size() < kPlainLetters ||
      std::strstr(kUnadaptedLibraries, ('"' + start).c_str()) == nullptr) {
    return std::nullopt;
  }
  const Json list = parse_json(kUnadaptedLibraries, "unadapted_libraries.json");
  const auto known = std::ranges::find_if(list.items(), [soname](const Json& entry) {
    return std::ranges::any_of(entry["libraries"].items(), [soname](const Json& glob) {
      return fnmatch(glob.string().c_str(), soname, 0) == 0;
    });
  });
  if (known == list.items().end()) {
    return std::nullopt;
  }
  const Json& entry = *known;
  const Strings wanted = plan_.general["apis"].strings();
  const auto takes_it = [&](const PlannedAdapter& adapter) {
    return (entry["as_tool"].boolean() && adapter.name == entry["api"].string()) ||
           (!adapter.libraries.empty() && GlobList(adapter.libraries).matches(soname));
  };
  if ((!wanted.empty() && !contains(wanted, "default") &&
       !contains(wanted, entry["api"].string())) ||
      std::ranges::any_of(plan_.adapters, takes_it)) {
    return std::nullopt;
  }
  return Unseen{"library", soname,
                entry.has("why") ? entry["why"].string() : "there is no adapter for it",
                entry.has("remedy") ? entry["remedy"].string()
                                    : "make one from its header with 'shim_ctl wrap'"};
}

}  // namespace shim
