#include "draft.hpp"

#include <algorithm>

#include "config/templates.hpp"
#include "editing/config_file.hpp"

namespace shim::prof_config {
namespace {

std::string owner_of(const std::string& key) { return key.substr(0, key.find('.')); }

template <class Entries>
auto find_entry(Entries& entries, const std::string& name) {
  return std::ranges::find(entries, name, [](const Json& entry) { return entry["name"].string(); });
}

void lay_over(Json& below, const Json& above) {
  if (!above.is_object()) {
    below = above;
  }
  for (const Json::Member& member : above.members()) {
    lay_over(below.member(member.key), member.value);
  }
}

void sort_keys(Json& value) {
  if (value.is_object()) {
    std::ranges::sort(value.edit_members(), {}, &Json::Member::key);
    for (Json::Member& member : value.edit_members()) {
      sort_keys(member.value);
    }
  } else if (value.is_array()) {
    std::ranges::for_each(value.edit_items(), sort_keys);
  }
}

}  // namespace

const Scheme* Schemes::of(const std::string& owner) const {
  if (owner == kGeneralSettings) {
    return &Scheme::general_settings();
  }
  if (owner == kHost) {
    return &host.scheme;
  }
  return owner == kHardware ? &hardware.scheme : nullptr;
}

Draft::Draft(const Schemes& schemes, Json document, const std::string& template_name)
    : schemes_(schemes), document_(std::move(document)) {
  const bool is_new = document_["Plugins"].items().empty();
  if (!template_name.empty()) {
    lay_template_over(template_name);
  }
  complete_entry(schemes.host, template_name.empty());
  complete_entry(schemes.hardware, template_name.empty());
  // No flag reaches this plugin, and without an entry it would be on only over the default
  // template.
  if (is_new && !edit_holder("DeviceTrace").has("enable")) {
    edit_holder("DeviceTrace").member("lib") = "libdevice_trace.so";
    enable("DeviceTrace", false);
  }
}

void Draft::lay_template_over(const std::string& name) {
  Problems problems;
  const Layer layer = read_layer(find_template(name), problems);
  problems.throw_errors();
  const auto lay_values = [this](const std::string& owner, const LayerValues& given) {
    if (!given.values.members().empty()) {
      lay_over(edit_holder(owner).member("values"), given.values);
    }
  };
  lay_values(kGeneralSettings, layer.general);
  Json::Array& entries = document_.member("Plugins").edit_items();
  const bool had_host = find_entry(entries, kHost) != entries.end();
  for (const LayerEntry& given : layer.plugins) {
    if (!had_host && find_entry(entries, given.name) == entries.end()) {
      entries.emplace_back(Json::Object{{"name", given.name}});  // in the template's own order
    }
    if (!given.lib.empty()) {
      edit_holder(given.name).member("lib") = given.lib;
    }
    if (given.enable) {
      enable(given.name, *given.enable);
    }
    lay_values(given.name, given.values);
  }
}

void Draft::complete_entry(const PluginFile& plugin, bool is_on) {
  Json& entry = edit_holder(plugin.scheme.name());
  if (!entry.has("lib")) {
    entry.member("lib") = plugin.path.filename();
  }
  if (!entry.has("enable")) {
    entry.member("enable") = is_on;
  }
}

const Json& Draft::holder(const std::string& owner) const {
  return owner == kGeneralSettings ? document_[owner]
                                   : *find_entry(document_["Plugins"].items(), owner);
}

// A new entry goes before HostProfiler, whose times would otherwise include its work.
Json& Draft::edit_holder(const std::string& owner) {
  if (owner == kGeneralSettings) {
    return document_.member(owner);
  }
  Json::Array& entries = document_.member("Plugins").edit_items();
  if (const auto found = find_entry(entries, owner); found != entries.end()) {
    return *found;
  }
  return *entries.insert(find_entry(entries, kHost), Json::Object{{"name", owner}});
}

SchemeNode Draft::node(const std::string& key) const {
  return schemes_.of(owner_of(key))->at(key.substr(key.find('.') + 1));
}

bool Draft::is_enabled(const std::string& owner) const {
  return owner == kGeneralSettings || holder(owner)["enable"].boolean();
}

void Draft::enable(const std::string& owner, bool is_on) {
  edit_holder(owner).member("enable") = is_on;
}

Json Draft::get(const std::string& key) const {
  const SchemeNode field = node(key);
  const Json& given = configured_value(holder(owner_of(key))["values"], field.path());
  return given.is_null() ? field.default_value() : given;
}

void Draft::set(const std::string& flag, const std::string& key, const Json& value) {
  const SchemeNode field = node(key);
  if (Problems problems; !field.check_value(value, {}, problems)) {
    throw Error("--{}: {}", flag, problems.all().front().message);
  }
  if (valid_utf8(value.string()) != value.string()) {
    throw Error("--{}: a config file can hold only UTF-8, found '{}'", flag, value.string());
  }
  configure_value(edit_holder(owner_of(key)).member("values"), field.path(), value);
}

void Draft::set_difference(const std::string& key, const Json& value) {
  const SchemeNode field = node(key);
  Json& owner = edit_holder(owner_of(key));
  if (value == field.default_value()) {
    erase_field(owner, "values." + field.path(), value);
  } else {
    configure_value(owner.member("values"), field.path(), value);
  }
}

std::string Draft::text() const {
  Json sorted = document_;
  sort_keys(sorted);
  return to_pretty_json(sorted, 4);
}

}  // namespace shim::prof_config
