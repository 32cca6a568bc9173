// ConfigEditor::relocate. A file's meaning depends on its folder, and on the template below it.
#include <algorithm>

#include "editing/config_editor.hpp"

namespace shim {
namespace {

Json differences(const Json& before, const Json& after) {
  Json values = Json::Object();
  for (const auto& [path, value] : before.members()) {
    if (after[path] != value) {
      values.member(path) = value;
    }
  }
  return values;
}

}  // namespace

void ConfigEditor::anchor_paths() {
  const auto anchor = [this](Json& path) {
    path = std::filesystem::absolute(file_.parent_path() / path.string()).lexically_normal();
  };
  for (size_t index = 0; index < document_["Plugins"].items().size(); ++index) {
    if (Json& entry = entries()[index]; entry["lib"].string().find('/') != std::string::npos) {
      anchor(entry.member("lib"));
    }
  }
  // With a colon it is a URL.
  if (const std::string& schema = document_["$schema"].string();
      !schema.empty() && schema.find(':') == std::string::npos) {
    anchor(document_.member("$schema"));
  }
  Json adapters = configured_value(document_[kGeneralSettings]["values"], "adapters");
  if (!adapters.items().empty()) {
    std::ranges::for_each(adapters.edit_items(), anchor);
    configure_value(values_of(kGeneralSettings), "adapters", adapters);
  }
}

void ConfigEditor::relocate(Request request) {
  const std::unique_ptr<Planner> before = plan();
  const Path file = file_of(request);
  if (file.parent_path() != file_.parent_path()) {
    anchor_paths();
  }
  if (request.config_file.empty() != request_.config_file.empty()) {
    list_inherited_entries();
  }
  request_ = std::move(request);
  file_ = file;

  const std::unique_ptr<Planner> unmended = plan();
  for (const ChainEntry& old : before->resolved().entries) {
    const ChainEntry* now = unmended->resolved().find(old.name);
    if (old.plugin != nullptr && now != nullptr && now->plugin == nullptr) {
      require_entry(old.name).member("lib") = old.plugin->path;
    }
    if (old.enabled && (now == nullptr || !now->enabled)) {
      require_entry(old.name).member("enable") = true;
    }
  }
  for (const std::string& name : unmended->resolved().enabled_names()) {
    if (!contains(before->resolved().enabled_names(), name)) {
      disable(name);
    }
  }
  reorder(before->resolved().enabled_names());

  store(kGeneralSettings, differences(before->resolved().general, plan()->resolved().general));
  for (const ChainEntry& old : before->resolved().entries) {
    if (old.plugin != nullptr) {
      store(old.name, differences(old.settings, find_owner(old.name).in_force));
    }
  }
}

}  // namespace shim
