#include "config/plan.hpp"

#include <shim/plugin.h>

#include <algorithm>

#include "base/secrets.hpp"

namespace shim {
namespace {

// Stands on both sides of what a process need not parse: the adapters, and settings that it may
// never use. It is white space to a parser, and to_raw_json never writes it.
constexpr char kFence = '\t';

// Of an object that has members.
std::string with_last_member(std::string_view object, std::string_view key,
                             std::string_view value) {
  return format("{},\"{}\":{}}}", object.substr(0, object.size() - 1), key, value);
}

// Null for a key whose value is no list.
Strings* list_under(std::string_view key, PlannedAdapter& adapter) {
  return key == "libraries"   ? &adapter.libraries
         : key == "variables" ? &adapter.variables
         : key == "family"    ? &adapter.family
         : key == "exports"   ? &adapter.functions
                              : nullptr;
}

// From the list that Plan::json makes, if its text has no escapes. That is most of what every
// process reads, and it takes a fraction of a parser's time to pick the strings out.
std::vector<PlannedAdapter> pick_adapters(std::string_view text) {
  constexpr size_t kUsualCount = 20;
  std::vector<PlannedAdapter> adapters;
  adapters.reserve(kUsualCount);
  std::string_view key;
  for (size_t start = 0, end = 0; (start = text.find('"')) != std::string_view::npos &&
                                  (end = text.find('"', start + 1)) != std::string_view::npos;) {
    const std::string_view word = text.substr(start + 1, end - start - 1);
    text.remove_prefix(end + 1);
    const bool is_key = text.starts_with(':');
    key = is_key ? word : key;
    if (adapters.empty() || (is_key && key == "name" && !adapters.back().name.empty())) {
      adapters.emplace_back();
    }
    PlannedAdapter& adapter = adapters.back();
    if (is_key) {
      adapter.is_reserved |= key == "reserved";
      adapter.is_headerless |= key == "exports";
    } else if (Strings* list = list_under(key, adapter)) {
      list->emplace_back(word);
    } else if (key == "name") {
      adapter.name = word;
    } else if (key == "path") {
      adapter.path = word;
    }
  }
  return adapters;
}

}  // namespace

Json PlannedPlugin::parsed_settings() const {
  return unparsed_settings.empty() ? settings : parse_raw_json(unparsed_settings, kPlanVariable);
}

Json without_secret_values(const std::string& name, Json value) {
  if (value.is_object()) {
    for (Json::Member& member : value.edit_members()) {
      member.value = without_secret_values(member.key, std::move(member.value));
    }
  } else if (value.is_array()) {
    for (Json& item : value.edit_items()) {
      item = without_secret_values(name, std::move(item));
    }
  } else if (!value.string().empty()) {
    const std::string sample = name + "=text";
    value = without_secrets(sample) != sample ? "***" : without_secrets(value.string());
  }
  return value;
}

bool Plan::has_secrets() const { return std::ranges::any_of(plugins, &PlannedPlugin::has_secrets); }

Json Plan::stored_json() const {
  if (!has_secrets()) {
    return json();
  }
  Plan stored = *this;
  for (PlannedPlugin& plugin : stored.plugins) {
    if (plugin.has_secrets) {
      plugin.settings = without_secret_values("", std::move(plugin.settings));
    }
  }
  return stored.json();
}

Json Plan::json() const {
  Json document = Json::Object{{"run_directory", run_directory},
                               {"finishing_pid", finishing_pid},
                               {"error_device", standard_error.device},
                               {"error_inode", standard_error.inode},
                               {"job_rank", job_rank},
                               {"destination", destination},
                               {"host", host},
                               {"made_unix_ns", made_unix_ns},
                               {"free_bytes", free_bytes},
                               {"has_quota", has_quota},
                               {"general", general},
                               {"plugins", Json::Array()},
                               {"adapters", Json::Array()}};
  for (const PlannedPlugin& plugin : plugins) {
    document.member("plugins").append(Json::Object{{"name", plugin.name},
                                                   {"path", plugin.path},
                                                   {"stages", plugin.stages},
                                                   {"settings", plugin.parsed_settings()}});
    Json& entry = document.member("plugins").edit_items().back();
    if (!plugin.spared_apis.empty()) {
      entry.member("spared_apis") = plugin.spared_apis;
    }
    if (!plugin.absent_apis.empty()) {
      entry.member("absent_apis") = plugin.absent_apis;
    }
    if (!plugin.only_with_apis.empty()) {
      entry.member("only_with_apis") = plugin.only_with_apis;
    }
    if (plugin.has_secrets) {
      entry.member("has_secrets") = true;
    }
    if (plugin.is_required) {
      entry.member("required") = true;
      document.member("launcher_pid") = launcher_pid;
    }
  }
  for (const PlannedAdapter& adapter : adapters) {
    Json::Object members{{"name", adapter.name},
                         {"path", adapter.path},
                         {"libraries", adapter.libraries},
                         {"variables", adapter.variables},
                         {"reserved", adapter.is_reserved},
                         {"family", adapter.family}};
    // Every process reads this.
    std::erase_if(members, [](const Json::Member& member) {
      return !member.value.is_string() && !member.value.boolean() && member.value.items().empty();
    });
    document.member("adapters").append(std::move(members));
    if (adapter.is_headerless) {
      document.member("adapters").edit_items().back().member("exports") = adapter.functions;
    }
  }
  if (is_quiet) {
    document.member("quiet") = true;
  }
  return document;
}

Plan Plan::from_json(Json document) {
  Json general = std::move(document.member("general"));
  Plan plan{document["run_directory"].string(),
            document["finishing_pid"].integer(),
            std::move(general),
            {},
            {},
            {document["error_device"].integer(), document["error_inode"].integer()},
            document["job_rank"].string(),
            document["destination"].string(),
            document["host"].string(),
            document["made_unix_ns"].integer(),
            static_cast<uint64_t>(document["free_bytes"].integer()),
            document["has_quota"].boolean(),
            document["launcher_pid"].integer(),
            document["quiet"].boolean()};
  plan.plugins.reserve(document["plugins"].items().size());
  plan.adapters.reserve(document["adapters"].items().size());
  for (Json& plugin : document.member("plugins").edit_items()) {
    plan.plugins.push_back({plugin["name"].string(), plugin["path"].string(),
                            static_cast<uint32_t>(plugin["stages"].integer()),
                            std::move(plugin.member("settings")), plugin["required"].boolean(),
                            plugin["has_secrets"].boolean(), plugin["spared_apis"].strings(),
                            plugin["absent_apis"].strings(), plugin["only_with_apis"].strings()});
  }
  for (const Json& adapter : document["adapters"].items()) {
    plan.adapters.push_back({adapter["name"].string(), adapter["path"].string(),
                             adapter["libraries"].strings(), adapter["variables"].strings(),
                             adapter["reserved"].boolean(), adapter["family"].strings(),
                             adapter.has("exports"), adapter["exports"].strings()});
  }
  return plan;
}

const PlannedPlugin* Plan::first_required(uint32_t stages) const {
  const auto found = std::ranges::find_if(plugins, [stages](const PlannedPlugin& plugin) {
    return plugin.is_required && (plugin.stages & stages) != 0;
  });
  return found != plugins.end() ? &*found : nullptr;
}

bool Plan::may_record_nothing() const {
  const Strings last = general["last_plugins"].strings();
  const auto processes = [&last](const PlannedPlugin& plugin) {
    return (plugin.stages & SHIM_STAGE_PROCESS) != 0 &&
           (plugin.is_required || !contains(last, plugin.name));
  };
  const auto sees_calls = [](const PlannedPlugin& plugin) {
    return (plugin.stages & SHIM_STAGE_CALLS) != 0;
  };
  return std::ranges::none_of(plugins, processes) && std::ranges::any_of(plugins, sees_calls) &&
         !general["timeline.pauses"].boolean();
}

// A job's folder may be used again, by another plan.
Path Plan::stop_note() const { return run_directory / format("stopped.{}.txt", made_unix_ns); }

mode_t file_mode(const Json& general) {
  const std::string& readers = general["capture.readers"].string();
  return readers == "everyone" ? 0644 : readers == "group" ? 0640 : 0600;
}

uint64_t reserve_of(uint64_t free_bytes, const Json& general) {
  const auto percent = static_cast<uint64_t>(general["capture.keep_free_percent"].integer());
  return free_bytes / 100 * std::min<uint64_t>(percent, 100);
}

std::string Plan::environment_value() const {
  constexpr size_t kMostBytes = 120000;  // Linux refuses a variable of 128 KiB.
  Json document = json();
  Strings entries;
  for (const PlannedPlugin& plugin : plugins) {
    Json& entry = document.member("plugins").edit_items().at(entries.size());
    if ((plugin.may_wait() || (plugin.stages & SHIM_STAGE_CALLS) == 0) && !plugin.has_secrets) {
      const std::string fenced = kFence + to_raw_json(entry["settings"]) + kFence;
      entry.erase("settings");
      entries.push_back(with_last_member(to_raw_json(entry), "settings", fenced));
    } else {
      entries.push_back(to_raw_json(entry));
    }
  }
  std::string listed = to_raw_json(document["adapters"]);
  if (listed.find('\\') == std::string::npos) {
    listed = kFence + listed + kFence;
  }
  document.erase("adapters");
  document.erase("plugins");
  std::string text = with_last_member(to_raw_json(document), "adapters", listed);
  text = with_last_member(text, "plugins", "[" + join(entries, ",") + "]");
  if (text.size() > kMostBytes) {
    throw Error("the resolved configuration takes {} bytes, more than the limit of {}", text.size(),
                kMostBytes);
  }
  return text;
}

Plan Plan::from_environment_value(std::string_view text) {
  constexpr size_t kUsualBytes = 2560;
  std::string rest;
  rest.reserve(kUsualBytes);
  std::vector<std::string_view> fenced;
  for (size_t start = 0, end = 0; (start = text.find(kFence)) != std::string_view::npos &&
                                  (end = text.find(kFence, start + 1)) != std::string_view::npos;) {
    rest.append(text.substr(0, start)).append(std::to_string(fenced.size()));
    fenced.push_back(text.substr(start + 1, end - start - 1));
    text.remove_prefix(end + 1);
  }
  Json document = parse_raw_json(rest.append(text), kPlanVariable);
  const Json adapters = document["adapters"].is_integer() ? document["adapters"] : Json();
  Plan plan = from_json(std::move(document));
  if (adapters.is_integer()) {
    plan.adapters = pick_adapters(fenced.at(static_cast<size_t>(adapters.integer())));
  }
  for (PlannedPlugin& plugin : plan.plugins) {
    if (plugin.settings.is_integer()) {
      plugin.unparsed_settings = fenced.at(static_cast<size_t>(plugin.settings.integer()));
      plugin.settings = Json::Object();
    }
  }
  return plan;
}

}  // namespace shim
