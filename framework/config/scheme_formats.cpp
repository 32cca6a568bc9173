#include "config/scheme_formats.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "config/pattern.hpp"

namespace shim {
namespace {

void check_beginning(const Json& importer, const Place& place, Problems& problems) {
  const Json& pattern = importer["begins"];
  try {
    if (pattern.is_string() && knows_content(importer, "")) {
      problems.error(place.at("begins", pattern), "it fits an empty file, so it tells nothing");
    }
  } catch (const Error& error) {
    problems.error(place.at("begins", pattern), error.what());
  }
}

}  // namespace

bool declares_formats(const Json& scheme) {
  return !scheme["exporters"].items().empty() || !scheme["importers"].items().empty();
}

void check_formats(const Json& scheme, const Place& place, Problems& problems) {
  for (const char* list : {"exporters", "importers"}) {
    std::set<std::string> names;
    size_t index = 0;
    for (const Json& declared : scheme[list].items()) {
      const Place inner = place.at(list, scheme[list]).at(index++, declared);
      if (!names.insert(declared["name"].string()).second) {
        problems.error(inner, format("the name '{}' appears twice", declared["name"].string()));
      }
      check_beginning(declared, inner, problems);
    }
  }
}

bool knows_content(const Json& importer, std::string_view head) {
  constexpr size_t kMatchedBytes = 1024;
  head = without_byte_order_mark(head).substr(0, kMatchedBytes);
  return importer.has("begins") && Pattern::of_bytes(importer["begins"].string()).begins(head);
}

bool knows_name(const Json& importer, std::string_view file_name) {
  const std::string name = lower_case(file_name);
  return std::ranges::any_of(importer["extensions"].strings(), [&](const std::string& extension) {
    return name.ends_with(lower_case(extension)) || name.ends_with(lower_case(extension) + ".gz");
  });
}

}  // namespace shim
