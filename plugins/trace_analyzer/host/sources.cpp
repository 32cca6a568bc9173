#include "host/sources.hpp"

#include <algorithm>

namespace trace_analyzer {
namespace {

std::string backwards(std::string_view path) { return {path.rbegin(), path.rend()}; }

}  // namespace

void Sources::add(const shim_name& name) {
  if (*name.file != '\0') {
    places_[name.name][backwards(name.file) + '/'].insert(name.line);
  }
}

std::string Sources::of(const shim_name& name) const {
  const std::map<std::string, Lines>& paths = places_.at(name.name);
  const auto own = paths.find(backwards(name.file) + '/');
  const std::string& path = own->first;
  const auto shared_with = [&path](auto rival) {
    return static_cast<size_t>(std::ranges::mismatch(path, rival->first).in1 - path.begin());
  };
  const size_t shared = std::max(own != paths.begin() ? shared_with(std::prev(own)) : 0,
                                 std::next(own) != paths.end() ? shared_with(std::next(own)) : 0);
  const std::string ending =
      backwards(path.substr(0, std::min(path.find('/', shared), path.size() - 1)));
  return own->second.size() > 1 ? ending + ':' + std::to_string(name.line) : ending;
}

}  // namespace trace_analyzer
