#include "capture/reader/event_source.hpp"

namespace shim {

Strings RunFacts::take_warnings(size_t count) {
  Strings later(warnings.begin() + static_cast<ptrdiff_t>(count), warnings.end());
  warnings.resize(count);
  for (const std::string& warning : later) {
    known_warnings.erase(warning);
  }
  return later;
}

Strings RunFacts::sort_warnings(size_t count) {
  const auto first = warnings.begin() + static_cast<ptrdiff_t>(count);
  std::sort(first, warnings.end());
  return {first, warnings.end()};
}

void RunFacts::gather_warnings(Team& team, size_t count) {
  for (const std::string& warning : team.gather_lists(take_warnings(count))) {
    warn(warning);
  }
  sort_warnings(count);
}

}  // namespace shim
