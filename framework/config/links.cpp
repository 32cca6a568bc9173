#include "config/links.hpp"

#include <algorithm>

#include "config/conditions.hpp"
#include "config/renames.hpp"

namespace shim {
namespace {

struct PassedValue {
  std::string target;  // NAME.field.path
  Json value;
  Place place;
};

Place place_of(const ChainEntry& entry, const SchemeNode& field) {
  const auto given = entry.given.find(field.path());
  return given != entry.given.end() ? given->second : entry.place.at(field.path(), {});
}

// Throws an Error if the entry has no such field, or the value does not fit it.
void receive(const PassedValue& passed, const std::string& path, ChainEntry& entry) {
  const SchemeNode field = entry.plugin->scheme.at(path);
  if (field.is_group()) {
    throw Error("it is a group");
  }
  if (entry.given.contains(field.path())) {
    return;
  }
  Json value = passed.value;
  Problems notes;  // of old names, which the user did not write
  update_value(field, value, {}, notes);
  if (Problems misfit; !field.check_value(value, {}, misfit)) {
    throw Error("{}",
                std::ranges::find(misfit.all(), Severity::kError, &Problem::severity)->message);
  }
  entry.settings.member(field.path()) = std::move(value);
  entry.given.emplace(field.path(), passed.place);
}

// The fields that have this key, and apply.
std::vector<SchemeNode> fields_with(const char* key, const ChainEntry& entry) {
  std::vector<SchemeNode> fields;
  if (!entry.plugin->scheme.root().uses(key)) {
    return fields;
  }
  visit_fields(entry.plugin->scheme.root(), entry.settings,
               [&](const SchemeNode& field, const std::string& unmet) {
                 if (field.definition().has(key) && unmet.empty()) {
                   fields.push_back(field);
                 }
               });
  return fields;
}

void note_no_effect(const ChainEntry& entry, const SchemeNode& group,
                    const std::vector<SchemeNode>& changed, Problems& problems) {
  for (const SchemeNode& node : group.children()) {
    if (!node.definition().has("no_effect")) {
      note_no_effect(entry, node, changed, problems);
      continue;
    }
    for (const SchemeNode& field : changed) {
      if (field.is_within(node.path())) {
        Place place = place_of(entry, field);
        place.key_path = entry.name + "." + node.path();
        problems.add(Severity::kNote, place,
                     "has no effect: " + node.definition()["no_effect"].string());
        break;
      }
    }
  }
}

std::string how_to_get(const std::string& api, const Strings& installed) {
  if (api == "cuda" && !contains(installed, api)) {
    return "this Shim was built without a CUDA toolkit";
  }
  return contains(installed, api)
             ? format("the adapter '{}' is not in this run; GeneralSettings.apis chooses them", api)
             : format(
                   "the adapter '{0}' is absent; make it with 'shim_ctl wrap HEADER --name {0} "
                   "--library SONAME -o ~/.habana/adapters'",
                   api);
}

}  // namespace

Places plugins_enabled_by(const ChainEntry& entry) {
  Places wanted;
  for (const SchemeNode& field : fields_with("enables", entry)) {
    if (const std::string& other = field.definition()["enables"].string(); !other.empty()) {
      const Json& value = entry.settings[field.path()];
      if (value.is_boolean() ? value.boolean() : value != field.default_value()) {
        wanted.emplace(other, place_of(entry, field));
      }
    }
  }
  return wanted;
}

Strings requested_apis(const ChainEntry& entry) {
  Strings apis = entry.plugin->scheme.document()["requests_apis"].strings();
  for (const SchemeNode& field : fields_with("requests_api", entry)) {
    if (entry.settings[field.path()].boolean()) {
      apis.push_back(field.definition()["requests_api"].string());
    }
  }
  return apis;
}

Strings requested_apis(const Resolved& resolved) {
  Strings apis;
  for (const ChainEntry& entry : resolved.entries) {
    if (entry.is_running()) {
      const Strings own = requested_apis(entry);
      apis.insert(apis.end(), own.begin(), own.end());
    }
  }
  return apis;
}

void pass_on_values(Resolved& resolved, Problems& problems) {
  std::vector<PassedValue> values;
  for (const ChainEntry& entry : resolved.entries) {
    if (!entry.is_running() || entry.given.empty()) {
      continue;
    }
    for (const SchemeNode& field : entry.changed_fields()) {
      for (const std::string& target : field.definition()["sets"].strings()) {
        values.push_back({target, entry.settings[field.path()], place_of(entry, field)});
      }
    }
  }
  for (const PassedValue& passed : values) {
    const size_t dot = passed.target.find('.');
    for (ChainEntry& entry : resolved.entries) {
      try {
        if (entry.is_running() && entry.plugin->scheme.name() == passed.target.substr(0, dot)) {
          receive(passed, passed.target.substr(dot + 1), entry);
        }
      } catch (const Error& error) {
        problems.add(Severity::kWarning, passed.place,
                     format("cannot be passed on to {}{}: {}", entry.name,
                            passed.target.substr(dot), error.what()));
      }
    }
  }
}

void note_idle_values(const Resolved& resolved, const Strings& running, const Strings& installed,
                      Problems& problems) {
  for (const ChainEntry& entry : resolved.entries) {
    if (!entry.is_running() || entry.given.empty()) {
      continue;
    }
    note_no_effect(entry, entry.plugin->scheme.root(), entry.changed_fields(), problems);
    for (const SchemeNode& field : fields_with("needs_api", entry)) {
      const std::string& api = field.definition()["needs_api"].string();
      if (!api.empty() && entry.given.contains(field.path()) &&
          entry.settings[field.path()].boolean() && !contains(running, api)) {
        Place place = place_of(entry, field);
        place.key_path = entry.name + "." + field.path();
        problems.add(Severity::kNote, place, "has no effect: " + how_to_get(api, installed));
      }
    }
  }
}

}  // namespace shim
