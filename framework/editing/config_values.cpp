// ConfigEditor's part that reads and changes the values of fields.
#include <algorithm>

#include "editing/config_editor.hpp"
#include "editing/config_file.hpp"

namespace shim {
namespace {

constexpr const char* kAdaptersSetting = "GeneralSettings.adapters";

Json typed_value(const std::string& setting, const SchemeNode& field, const std::string& text) {
  Json value = field.parse_value(text);
  if (setting == kAdaptersSetting && value.is_array()) {
    // Typed from the working directory, but read from the file's.
    for (Json& path : value.edit_items()) {
      path = std::filesystem::absolute(path.string()).lexically_normal();
    }
  }
  return value;
}

Json::Array typed_items(const std::string& setting, const SchemeNode& field,
                        const std::string& text) {
  Json::Array items = typed_value(setting, field, text).items();
  if (items.empty()) {
    throw Error("{}: expected one or more items, found '{}'", setting, text);
  }
  return items;
}

}  // namespace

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

ConfigEditor::Setting ConfigEditor::find_field(const std::string& setting) const {
  Setting found = find_setting(setting);
  if (!found.in_force.has(found.path)) {
    throw Error("{} is not a field; 'shim_ctl config get {}' lists those in it", setting, setting);
  }
  return found;
}

void ConfigEditor::set(const std::string& setting, const std::string& text) {
  const Setting found = find_field(setting);
  const SchemeNode field = found.scheme.at(found.path);
  const Json value = typed_value(setting, field, text);
  Problems problems;
  field.check_value(value, {"", 0, setting}, problems);
  problems.throw_errors();
  store(found.owner, Json::Object{{found.path, value}});
}

// The file's own list comes first: it is not in force while another of the owner's values is wrong.
Json ConfigEditor::list_of(const Setting& setting) {
  if (setting.scheme.at(setting.path).type() != "list") {
    throw Error("{}.{} is not a list; change it with 'shim_ctl config set'", setting.owner,
                setting.path);
  }
  const Json* holder =
      setting.owner == kGeneralSettings ? &document_[kGeneralSettings] : find_entry(setting.owner);
  const Json own = holder != nullptr ? configured_value((*holder)["values"], setting.path) : Json();
  if (!own.is_null() && !own.is_array()) {
    throw Error("{}: {}.{} holds {} and not a list; replace it with 'shim_ctl config set'",
                file_.string(), setting.owner, setting.path, to_json(own));
  }
  return own.is_null() ? setting.in_force[setting.path] : own;
}

Json ConfigEditor::in_force_form(const Setting& setting, const Json& item) const {
  if (setting.owner + "." + setting.path != kAdaptersSetting) {
    return item;
  }
  return std::filesystem::absolute(file_.parent_path() / item.string()).lexically_normal();
}

void ConfigEditor::add(const std::string& setting, const std::string& text) {
  const Setting found = find_field(setting);
  Json list = list_of(found);
  const size_t count = list.items().size();
  for (const Json& item : typed_items(setting, found.scheme.at(found.path), text)) {
    if (std::ranges::none_of(list.items(),
                             [&](const Json& old) { return in_force_form(found, old) == item; })) {
      list.append(item);
    }
  }
  if (list.items().size() != count) {
    store(found.owner, Json::Object{{found.path, list}});
  }
}

void ConfigEditor::drop(const std::string& setting, const std::string& text) {
  const Setting found = find_field(setting);
  const Json before = list_of(found);
  Json list = before;
  for (const Json& item : typed_items(setting, found.scheme.at(found.path), text)) {
    const auto is_it = [&](const Json& old) { return in_force_form(found, old) == item; };
    if (std::ranges::none_of(before.items(), is_it)) {
      throw Error("{} does not hold {}; it is {}", setting, to_json(item), to_json(before));
    }
    std::erase_if(list.edit_items(), is_it);
  }
  store(found.owner, Json::Object{{found.path, list}});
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
