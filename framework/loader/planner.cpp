#include "loader/planner.hpp"

#include <shim/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <utility>

#include "base/environment.hpp"
#include "base/quota.hpp"
#include "config/conditions.hpp"
#include "config/links.hpp"
#include "config/parts.hpp"
#include "config/templates.hpp"
#include "loader/named_libraries.hpp"
#include "loader/settings_check.hpp"
#include "loader/state_folder.hpp"
#include "loader/tool_variables.hpp"

namespace shim {
namespace {

constexpr const char* kDefaultApis = "default";

Layer general_flags(const Request& request) {
  Layer layer;
  layer.general.place.origin = "flags";
  if (!request.apis.empty()) {
    configure_value(layer.general.values, "apis", request.apis);
  }
  if (!request.programs.empty()) {
    configure_value(layer.general.values, "programs", request.programs);
  }
  if (!request.libraries.empty()) {
    configure_value(layer.general.values, "libraries", request.libraries);
  }
  if (!request.output_directory.empty()) {
    configure_value(layer.general.values, "outdir", request.output_directory);
  }
  return layer;
}

// In UTC, because localtime would fix the time zone of the program that we are loaded into.
std::string timestamp() {
  const time_t now = time(nullptr);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(now / 86400))};
  return format("{:04}{:02}{:02}_{:02}-{:02}-{:02}", static_cast<int>(date.year()),
                static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                now / 3600 % 24, now / 60 % 60, now % 60);
}

const AdapterFile* rival_of(const AdapterFile& file, const std::vector<AdapterFile>& others) {
  const auto rival = std::ranges::find_if(
      others, [&](const AdapterFile& other) { return other.competes_with(file); });
  return rival != others.end() ? &*rival : nullptr;
}

// A flag has no line, and the message says enough.
Place place_of(const Resolved& resolved, const char* general_field) {
  const auto given = resolved.general_given.find(general_field);
  return given != resolved.general_given.end() && given->second.line != 0 ? given->second : Place{};
}

void refuse_unknown_apis(const Resolved& resolved, const Strings& known, Problems& problems) {
  for (const std::string& name : resolved.general["apis"].strings()) {
    if (!contains(known, name) && name != kDefaultApis) {
      problems.error(place_of(resolved, "apis"), format("there is no adapter for the API '{}'{}",
                                                        name, suggestion_or_list(name, known)));
    }
  }
}

bool is_assigned(const ChainEntry& entry) {
  return std::ranges::any_of(entry.given,
                             [](const auto& given) { return given.second.origin == "--set"; });
}

// A plugin that works on the stored run needs its settings whole.
bool has_secrets_to_hide(const ChainEntry& entry, const Json& general) {
  return entry.plugin->stages == SHIM_STAGE_CALLS && !general["capture.keep_secrets"].boolean() &&
         std::ranges::any_of(entry.settings.members(), [&entry](const Json::Member& setting) {
           return entry.given.contains(setting.key) &&
                  without_secret_values(setting.key, setting.value) != setting.value;
         });
}

std::vector<PlannedAdapter> plan_libraries(const Resolved& resolved, Problems& problems) {
  std::vector<PlannedAdapter> libraries;
  for (const std::string& given : resolved.general["libraries"].strings()) {
    try {
      libraries.push_back(plan_library(given));
    } catch (const Error& error) {
      problems.error(place_of(resolved, "libraries"), error.what());
    }
  }
  return libraries;
}

}  // namespace

PlannedPlugin plan_plugin(const std::string& name, const PluginFile& file, const Json& settings) {
  PlannedPlugin planned{name, file.path, file.stages, settings};
  planned.only_with_apis = file.scheme.document()["only_with_apis"].strings();
  const auto prepare = [](const SchemeNode& node, Json& value) {
    if (node.type() == "number") {
      // The plan carries no scheme, so a number must not look like an integer.
      value = value.number();
    } else if (!value.string().empty() && node.widget() == "path") {
      // Now, as the program may change directory.
      value = std::filesystem::absolute(value.string());
    }
  };
  auto next = planned.settings.edit_members().begin();
  visit_fields(file.scheme.root(), settings,
               [&](const SchemeNode& field, const std::string& unmet) {
                 Json& value = (next++)->value;
                 value = completed(field, unmet.empty() ? value : field.default_value());
                 for_each_part(field, value, prepare);
               });
  return planned;
}

bool replaces_chain(const Strings& chain, PluginCatalog& catalog) {
  return std::ranges::any_of(chain, [&catalog](const std::string& item) {
    try {
      return catalog.find(item.substr(item.find('=') + 1)).stages != SHIM_STAGE_FORMATS;
    } catch (const Error&) {
      return true;  // resolving it reports why
    }
  });
}

void Request::complete_from_environment() {
  if (config_file.empty()) {
    config_file = environment("HABANA_PROF_CONFIG");
  }
  if (const std::string profile = environment("HABANA_PROFILE");
      template_name.empty() && profile != "0") {
    template_name = profile == "1" ? kDefaultTemplate : profile;
  }
}

Path Request::file_to_read() const {
  return !config_file.empty() || user_directory().empty() ? config_file
                                                          : user_directory() / "prof_config.json";
}

Planner::Planner(const Request& request, const Json* document)
    : is_output_flagged_(!request.output_directory.empty()) {
  const PluginFinder find = [this](const std::string& wanted) -> const PluginFile& {
    return catalog_.find(wanted);
  };
  resolved_ = resolve(read_layers(request, document), request.assignments, find, problems_);
  for (const std::string& adapter : request.adapters) {
    resolved_.general.member("adapters").append(adapter);
  }
  installed_apis_ = choose_adapters(request.adapters);
  std::erase_if(adapters_, [this](const PlannedAdapter& adapter) {
    const std::string rival = describe_rival_tool(adapter);
    if (!rival.empty()) {
      problems_.add(Severity::kNote, {}, rival);
    }
    return !rival.empty();
  });
  Strings running;
  for (const PlannedAdapter& adapter : adapters_) {
    running.push_back(adapter.name);
  }
  note_idle_values(resolved_, running, installed_apis_, problems_);
  for (const std::string& glob : resolved_.general["programs"].strings()) {
    if (glob.find('/') != std::string::npos) {
      problems_.error(place_of(resolved_, "programs"),
                      format("a program is chosen by its file name alone, not by '{}'", glob));
    }
  }
}

Problems& Planner::problems() {
  if (!std::exchange(has_checked_, true)) {
    for (const ChainEntry& entry : resolved_.entries) {
      if (entry.is_running() && entry.plugin->has_check && !entry.has_errors &&
          (!trusts_stored_ || is_assigned(entry))) {
        Plan alone;
        alone.general = resolved_.general;
        alone.plugins = {plan_plugin(entry.name, *entry.plugin, entry.settings)};
        run_settings_check(entry, alone, problems_);
      }
    }
  }
  return problems_;
}

std::vector<Layer> Planner::read_layers(const Request& request, const Json* document) {
  std::vector<Layer> layers;
  if (!request.template_name.empty() || request.config_file.empty()) {
    try {
      files_read_.push_back(
          find_template(request.template_name.empty() ? kDefaultTemplate : request.template_name));
      template_ = files_read_.back();
      layers.push_back(read_layer(template_, problems_));
    } catch (const Error& error) {
      problems_.error({}, error.what());
    }
  }
  const Path file = request.file_to_read();
  if (document != nullptr || !request.config_file.empty() || is_present(file)) {
    files_read_.push_back(file);
    layers.push_back(document != nullptr ? layer_from_document(*document, file, problems_)
                                         : read_layer(file, problems_));
  }
  if (!request.chain.empty()) {
    const auto name_of_library = [this](const std::string& lib) {
      try {
        return catalog_.find(lib).scheme.name();
      } catch (const Error&) {
        return lib;  // resolving it reports why
      }
    };
    layers.push_back(layer_from_chain(request.chain, name_of_library, problems_));
    layers.back().is_whole_chain = replaces_chain(request.chain, catalog_);
  }
  layers.push_back(general_flags(request));
  return layers;
}

Strings Planner::choose_adapters(const Strings& from_flags) {
  Strings known;
  std::vector<AdapterFile> named;
  for (Json& given : resolved_.general.member("adapters").edit_items()) {
    const std::string written = given.string();
    const std::string path = std::filesystem::absolute(written).lexically_normal();
    given = path;
    try {
      const AdapterFile file = inspect_adapter(path);
      if (const auto rival = rival_of(file, named); rival == nullptr) {
        named.push_back(file);
        adapters_.push_back(file.adapter);
        known.push_back(file.adapter.name);
      } else if (!std::filesystem::equivalent(rival->adapter.path, path)) {
        throw Error("{} is for the API {} too", rival->adapter.path.string(), file.adapter.name);
      }
    } catch (const Error& error) {
      const bool is_flag = contains(from_flags, written);
      problems_.error(is_flag ? Place{} : place_of(resolved_, "adapters"),
                      format("cannot use the adapter {}: {}", path, error.what()));
    }
  }
  for (PlannedAdapter& library : plan_libraries(resolved_, problems_)) {
    known.push_back(adapters_.emplace_back(std::move(library)).name);
  }
  const Strings wanted = resolved_.general["apis"].strings();
  const bool wants_defaults = wanted.empty() || contains(wanted, kDefaultApis);
  const Strings requested = requested_apis(resolved_);
  for (const AdapterFile& file : AdapterCatalog().adapters) {
    const std::string& name = file.adapter.name;
    if (const auto rival = rival_of(file, named); rival == nullptr) {
      const bool is_for_all = (wants_defaults && file.on_by_default) || contains(wanted, name);
      if (is_for_all || contains(requested, name)) {
        adapters_.emplace_back(file.adapter).is_reserved = !is_for_all;
      }
    } else if (rival->is_extension) {
      // The order decides which API has a function that two of them wrap.
      const auto place = std::ranges::find(adapters_, rival->adapter.path, &PlannedAdapter::path);
      std::rotate(place, place + 1, adapters_.end());
    } else if (!std::filesystem::equivalent(rival->adapter.path, file.adapter.path)) {
      problems_.add(Severity::kWarning, {},
                    format("{} takes the place of {}, as both are named '{}'",
                           rival->adapter.path.string(), file.adapter.path.string(), name));
    }
    if (!contains(known, name)) {
      known.push_back(name);
    }
  }
  refuse_unknown_apis(resolved_, known, problems_);
  return known;
}

void Planner::note_unplanned_apis(const ChainEntry& entry, PlannedPlugin& planned) const {
  // A template's plugins are for any program, and the user has narrowed the APIs.
  if (entry.place.origin == template_.native() && !resolved_.general["apis"].items().empty()) {
    planned.spared_apis.emplace_back("*");
  }
  const Strings requested = requested_apis(entry);
  const SchemeNode root = entry.plugin->scheme.root();
  for (const SchemeNode& field :
       root.uses("requests_api") ? root.fields() : std::vector<SchemeNode>()) {
    const std::string& api = field.definition()["requests_api"].string();
    if (!api.empty() && !contains(requested, api)) {
      planned.spared_apis.push_back(api);
    }
  }
  for (const std::string& api : requested) {
    if (!api.empty() && !contains(installed_apis_, api)) {
      planned.absent_apis.push_back(api);
    }
  }
}

Plan Planner::plan() const {
  const Path outdir = resolved_.general["outdir"].string();
  std::string session = resolved_.general["session"].string();
  const bool wants_time = std::erase(session, '#') > 0;
  std::ranges::replace(session, '/', '_');
  const std::string timed_session = format("{}_{}", session, timestamp());
  Plan plan{std::filesystem::absolute(outdir / format("{}_{}", timed_session, getpid()))
                .lexically_normal(),
            0,
            resolved_.general,
            {},
            adapters_,
            FileIdentity::of(STDERR_FILENO)};
  plan.general.member("session") = wants_time ? timed_session : session;
  for (const ChainEntry& entry : resolved_.entries) {
    // A format is used by its name, so it takes its settings also if its plugin is not enabled.
    if (entry.enabled) {
      plan.plugins.push_back(plan_plugin(entry.name, *entry.plugin, entry.settings));
      plan.plugins.back().is_required = entry.required;
      plan.plugins.back().has_secrets = has_secrets_to_hide(entry, resolved_.general);
      note_unplanned_apis(entry, plan.plugins.back());
    } else if (!entry.given.empty() && (entry.plugin->stages & SHIM_STAGE_FORMATS) != 0) {
      plan.plugins.push_back(plan_plugin(entry.name, *entry.plugin, entry.settings));
      plan.plugins.back().stages = SHIM_STAGE_FORMATS;
    }
  }
  return plan;
}

Plan Planner::plan_new_run() const {
  Plan made = plan();
  const Path outdir = Path(resolved_.general["outdir"].string()).lexically_normal();
  made.general.member("outdir") = made.run_directory.parent_path();
  if (!is_output_flagged_ && (outdir.empty() || outdir == ".")) {
    if (const Path state = choose_state_folder(made.run_directory.parent_path()); !state.empty()) {
      made.destination = std::exchange(made.run_directory, state / "");
      place_run(made, Path(made.destination));
    }
  }
  const uint64_t on_disk = free_bytes(made.run_directory);
  const uint64_t bytes = std::min(on_disk, quota_bytes(made.run_directory));
  made.has_quota = bytes < on_disk;
  made.free_bytes = bytes != UINT64_MAX ? bytes : 0;
  made.host = host_name();
  made.made_unix_ns = now_unix_ns();
  return made;
}

}  // namespace shim
