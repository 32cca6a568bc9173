#include "runtime/functions/choice.hpp"

#include <algorithm>

#include "base/function_name.hpp"

namespace shim::functions {
namespace {

// A path's glob may begin at any folder.
Strings spelled_out(const Strings& globs, bool is_of_paths) {
  Strings all = globs;
  for (const std::string& glob : is_of_paths ? globs : Strings()) {
    all.push_back(std::string(glob).insert(glob.starts_with('!') ? 1 : 0, "*/"));
  }
  return all;
}

}  // namespace

Choice::Field::Field(const Json& general, const char* field, bool is_of_paths)
    : globs(general["functions." + std::string(field)].strings()),
      all(spelled_out(globs, is_of_paths)) {
  for (const std::string& glob : globs) {
    if (!glob.starts_with('!')) {
      unmet.emplace_back(GlobList(spelled_out({glob}, is_of_paths)), met_choice(field, glob));
    }
  }
}

Choice::Choice(const Json& general)
    : names_(general, "names", false), files_(general, "files", true) {}

bool Choice::matches(Field& field, const char* name, const char* alias) {
  std::erase_if(field.unmet, [&](const auto& each) {
    const bool is_met = each.first.matches(name, alias);
    if (is_met) {
      news_.push_back(each.second);
    }
    return is_met;
  });
  return field.all.matches(name, alias);
}

bool Choice::takes(const Spelling& spelling, const char* file) {
  const bool has_name = matches(names_, spelling.name.c_str(), spelling.short_name.c_str());
  return matches(files_, file, nullptr) && has_name;
}

}  // namespace shim::functions
