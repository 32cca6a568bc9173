#include "config/templates.hpp"

#include <map>

#include "base/environment.hpp"
#include "base/json.hpp"

namespace shim {

std::vector<Path> list_templates() {
  std::map<Path, Path> by_name;
  for (const Path& parent : {user_directory(), install_prefix() / "share/shim"}) {
    if (!parent.empty()) {
      for (const Path& file : list_directory(parent / "templates", ".json")) {
        by_name.emplace(file.stem(), file);
      }
    }
  }
  std::vector<Path> files;
  files.reserve(by_name.size());
  for (const auto& [name, file] : by_name) {
    files.push_back(file);
  }
  return files;
}

std::string describe_template(const Path& file) {
  try {
    return read_json(file)["description"].string();
  } catch (const Error& error) {
    return format("unreadable: {}", error.what());
  }
}

Path find_template(const std::string& name) {
  Strings names;
  for (const Path& file : list_templates()) {
    if (file.stem() == name) {
      return file;
    }
    names.push_back(file.stem());
  }
  throw Error("no template is named '{}'{}", name, suggestion_or_list(name, names));
}

}  // namespace shim
