// ConfigEditor's part that reads and changes the values of fields.
#include <algorithm>

#include "editing/config_editor.hpp"
#include "editing/config_file.hpp"

namespace shim {

ConfigEditor::Setting ConfigEditor::find_owner(const std::string& owner) const {
  Setting found{owner, "", {}, {}};
  const std::unique_ptr<Planner> planner = plan();
  const ChainEntry* entry = planner->resolved().find(found.owner);
  if (found.owner == kGeneralSettings) {
    found.scheme = Scheme::general_settings();
    found.in_force = planner->resolved().general;
  } else if (entry != nullptr && entry->plugin != nullptr) {
    found.scheme = entry->plugin->scheme;
    found.in_force = entry->settings;
  } else {
    found.scheme = PluginCatalog().find(found.owner).scheme;
    found.in_force = found.scheme.defaults();
  }
  return found;
}

ConfigEditor::Setting ConfigEditor::find_setting(const std::string& setting) const {
  const size_t dot = setting.find('.');
  Setting found = find_owner(setting.substr(0, dot));
  found.path = dot == std::string::npos ? "" : setting.substr(dot + 1);
  if (!found.path.empty()) {
    found.scheme.at(found.path);
  }
  return found;
}

std::vector<SchemeNode> ConfigEditor::fields_of(const Setting& setting) {
  std::vector<SchemeNode> fields = setting.scheme.fields();
  std::erase_if(fields,
                [&setting](const SchemeNode& field) { return !field.is_within(setting.path); });
  return fields;
}

Json ConfigEditor::get(const std::string& setting) const {
  if (!request_.config_file.empty()) {
    File::open(file_);  // a named file must exist
  }
  plan()->problems().throw_errors();
  const Setting found = find_setting(setting);
  if (found.in_force.has(found.path)) {
    return found.in_force[found.path];
  }
  Json values = Json::Object();
  for (const SchemeNode& field : fields_of(found)) {
    values.member(field.path()) = found.in_force[field.path()];
  }
  return values;
}

void ConfigEditor::erase_value(const std::string& owner, const SchemeNode& field) {
  const std::string path = "values." + field.path();
  if (owner == kGeneralSettings) {
    erase_field(document_, owner + "." + path, field.default_value());
  } else if (Json* entry = find_entry(owner)) {
    erase_field(*entry, path, field.default_value());
  }
}

void ConfigEditor::set(const std::string& setting, const std::string& text) {
  const Setting found = find_setting(setting);
  if (!found.in_force.has(found.path)) {
    throw Error("{} is not a field; 'shim_ctl config get {}' lists those in it", setting, setting);
  }
  const SchemeNode field = found.scheme.at(found.path);
  Json value = field.parse_value(text);
  if (setting == "GeneralSettings.adapters") {
    // Typed from the working directory, but read from the file's.
    for (Json& path : value.edit_items()) {
      path = std::filesystem::absolute(path.string()).lexically_normal();
    }
  }
  Problems problems;
  field.check_value(value, {"", 0, setting}, problems);
  problems.throw_errors();
  store(found.owner, Json::Object{{found.path, value}});
}

Json& ConfigEditor::values_of(const std::string& owner) {
  return (owner == kGeneralSettings ? document_.member(owner) : require_entry(owner))
      .member("values");
}

void ConfigEditor::store(const std::string& owner, const Json& values) {
  const Setting found = find_owner(owner);
  const std::vector<SchemeNode> fields = found.scheme.fields();
  std::vector<SchemeNode> erased;
  for (const auto& [path, given] : values.members()) {
    const auto field = std::ranges::find(fields, path, &SchemeNode::path);
    if (field == fields.end()) {
      throw Error("{} has no field '{}'", owner, path);
    }
    const bool is_typed_number = given.is_string() && field->default_value().is_number();
    const Json value = is_typed_number ? field->parse_value(given.string()) : given;
    if (value == field->default_value()) {
      erase_value(owner, *field);
      erased.push_back(*field);
    } else {
      configure_value(values_of(owner), path, value);
    }
  }
  // A default is stored only where the template would otherwise override it.
  const Json in_force = erased.empty() ? Json() : find_owner(owner).in_force;
  for (const SchemeNode& field : erased) {
    if (in_force[field.path()] != field.default_value()) {
      configure_value(values_of(owner), field.path(), field.default_value());
    }
  }
}

void ConfigEditor::reset(const std::string& setting) {
  const Setting found = find_setting(setting);
  for (const SchemeNode& field : fields_of(found)) {
    erase_value(found.owner, field);
  }
}

}  // namespace shim
