#include "config/resolve.hpp"

#include <shim/plugin.h>

#include <algorithm>

namespace shim {
namespace {

constexpr const char* kAnalyzer = "TraceAnalyzer";

struct MergedEntry {
  std::string name;
  std::string lib;
  std::optional<bool> enable;
  Place place;
  std::vector<LayerValues> values;
};

using Merged = std::vector<MergedEntry>;

void merge(const Layer& layer, Merged& merged) {
  if (layer.is_whole_chain) {
    for (MergedEntry& entry : merged) {
      // Unset and not false, so that the analyzer is still added unless a layer disabled it.
      entry.enable = entry.enable.value_or(false) ? std::nullopt : entry.enable;
    }
  }
  for (const LayerEntry& given : layer.plugins) {
    MergedEntry entry{given.name, "", std::nullopt, {}, {}};
    if (const auto below = std::ranges::find(merged, given.name, &MergedEntry::name);
        below != merged.end()) {
      entry = std::move(*below);
      merged.erase(below);
    }
    entry.lib = given.lib.empty() ? entry.lib : given.lib;
    entry.enable = given.enable ? given.enable : entry.enable;
    entry.place = given.place;
    entry.values.push_back(given.values);
    merged.push_back(std::move(entry));
  }
}

class Resolver {
 public:
  Resolver(const PluginFinder& find, Problems& problems) : find_(find), problems_(problems) {
    resolved_.general = Scheme::general_settings().defaults();
  }

  Resolved run(const std::vector<Layer>& layers, const Strings& assignments) {
    for (const Layer& layer : layers) {
      Scheme::general_settings().apply(layer.general.values, layer.general.place, resolved_.general,
                                       problems_);
      merge(layer, merged_);
    }
    for (const MergedEntry& entry : merged_) {
      add(entry);
    }
    enable_unless_disabled(kAnalyzer, {});
    for (const std::string& assignment : assignments) {
      assign(assignment);
    }
    // By index, since a plugin that is enabled here may enable another.
    // NOLINTNEXTLINE(modernize-loop-convert)
    for (size_t index = 0; index < resolved_.entries.size(); ++index) {
      enable_dependents(ChainEntry(resolved_.entries[index]));
    }
    for (const std::string& name : assigned_) {
      if (!entry_named(name)->enabled) {
        problems_.add(Severity::kWarning, {"--set", 0, ""},
                      format("{} is not enabled, so its settings have no effect", name));
      }
    }
    return std::move(resolved_);
  }

 private:
  ChainEntry* entry_named(const std::string& name) {
    const auto found = std::ranges::find(resolved_.entries, name, &ChainEntry::name);
    return found == resolved_.entries.end() ? nullptr : &*found;
  }

  ChainEntry& add(const MergedEntry& merged, bool must_exist = false) {
    ChainEntry entry{merged.name, nullptr, merged.enable.value_or(false), {}, merged.place};
    try {
      entry.plugin = &find_(merged.lib.empty() ? merged.name : merged.lib);
      entry.settings = entry.plugin->scheme.defaults();
      for (const LayerValues& layer : merged.values) {
        entry.plugin->scheme.apply(layer.values, layer.place, entry.settings, problems_);
      }
    } catch (const Error& error) {
      problems_.add(entry.enabled || must_exist ? Severity::kError : Severity::kWarning,
                    entry.place, error.what());
    }
    return resolved_.entries.emplace_back(std::move(entry));
  }

  void enable_unless_disabled(const std::string& name, const Place& reason) {
    const auto listed = std::ranges::find(merged_, name, &MergedEntry::name);
    if (listed != merged_.end() && listed->enable.has_value()) {
      return;
    }
    ChainEntry* entry = entry_named(name);
    if (entry == nullptr) {
      add({name, "", true, reason, {}});
    } else if (entry->plugin != nullptr) {
      entry->enabled = true;
    }
  }

  void enable_dependents(const ChainEntry& entry) {
    if (!entry.enabled || entry.plugin == nullptr) {
      return;
    }
    for (const SchemeNode& field : entry.plugin->scheme.fields()) {
      const std::string& other = field.definition()["enables"].string();
      const Json& value = entry.settings[field.path()];
      const bool is_set = value.is_boolean() ? value.boolean() : value != field.default_value();
      if (!other.empty() && is_set) {
        enable_unless_disabled(other, entry.place.at(field.path(), value));
      }
    }
  }

  void assign(const std::string& assignment) {
    const size_t equals = assignment.find('=');
    const size_t dot = assignment.find('.');
    if (equals == std::string::npos || dot >= equals || dot == 0 || dot + 1 == equals) {
      problems_.error({"--set", 0, ""},
                      format("expected NAME.field.path=VALUE, found '{}'", assignment));
      return;
    }
    const std::string name = assignment.substr(0, dot);
    const std::string path = assignment.substr(dot + 1, equals - dot - 1);
    const std::string text = assignment.substr(equals + 1);
    if (name == kGeneralSettings) {
      assign_field(Scheme::general_settings(), name, path, text, resolved_.general);
      return;
    }
    ChainEntry* entry = entry_named(name);
    if (entry == nullptr) {
      entry = &add({name, "", std::nullopt, {"--set", 0, ""}, {}}, true);
    }
    if (entry->plugin != nullptr) {
      assign_field(entry->plugin->scheme, name, path, text, entry->settings);
      if (!contains(assigned_, name)) {
        assigned_.push_back(name);
      }
    }
  }

  void assign_field(const Scheme& scheme, const std::string& name, const std::string& path,
                    const std::string& text, Json& settings) {
    Json values;
    Json* node = &values;
    for (const std::string& key : split(path, '.')) {
      node = &node->member(key);
    }
    *node = settings.has(path) ? scheme.at(path).parse_value(text) : Json(text);
    scheme.apply(values, {"--set", 0, name}, settings, problems_);
  }

  const PluginFinder& find_;
  Problems& problems_;
  Merged merged_;
  Resolved resolved_;
  Strings assigned_;
};

// Whether `entry`, at a place before or after `other`, is on the side that its scheme asks for.
bool is_well_placed(const ChainEntry& entry, const ChainEntry& other, bool comes_first) {
  const Json& order = entry.plugin->scheme.document()["order"];
  if (contains(order[comes_first ? "after" : "before"].strings(), other.plugin->scheme.name())) {
    return false;
  }
  const bool both_see_calls = (entry.plugin->stages & other.plugin->stages & SHIM_STAGE_CALLS) != 0;
  return !both_see_calls || entry.plugin == other.plugin ||
         order["place"].string() != (comes_first ? "last" : "first");
}

}  // namespace

Resolved resolve(const std::vector<Layer>& layers, const Strings& assignments,
                 const PluginFinder& find, Problems& problems) {
  return Resolver(find, problems).run(layers, assignments);
}

void advise_on_order(const Resolved& resolved, Problems& problems) {
  const auto is_running = [](const ChainEntry& entry) {
    return entry.enabled && entry.plugin != nullptr;
  };
  for (const ChainEntry& entry : resolved.entries) {
    for (const ChainEntry& other : resolved.entries) {
      const bool comes_first = &entry < &other;
      if (is_running(entry) && is_running(other) && &entry != &other &&
          !is_well_placed(entry, other, comes_first)) {
        problems.add(
            Severity::kAdvice, entry.place,
            format("move {} {} {}: {}", entry.name, comes_first ? "after" : "before", other.name,
                   entry.plugin->scheme.document()["order"]["reason"].string()));
      }
    }
  }
}

}  // namespace shim
