#include "results/stored_run.hpp"

#include <algorithm>
#include <map>

#include "capture/format/format.hpp"
#include "capture/symbols/symbol_file.hpp"
#include "config/conditions.hpp"
#include "config/parts.hpp"
#include "config/renames.hpp"
#include "console/output.hpp"
#include "results/formats.hpp"

namespace shim::ctl {
namespace {

void tell_line(const std::string& text) { tell(printable("shim: " + text) + "\n"); }

bool names_output(const SchemeNode& field, Json value) {
  bool is_named = false;
  for_each_part(field, value, [&is_named](const SchemeNode& node, const Json& part) {
    is_named |= node.widget() == "path" && !node.definition()["only_read"].boolean() &&
                part != node.default_value() && part != Json("");
  });
  return is_named;
}

// The plugin may have changed since the run. Nor may a run choose a file to be written over.
Json stored_values(const PlannedPlugin& plugin, const Scheme& scheme) {
  const Renames renames(scheme.root());
  Json settings = scheme.defaults();
  std::map<std::string, Strings> notes;
  const auto leave_out = [&plugin](const std::string& path, const Json& value) {
    tell_line(
        format("note: the installed {} does not take the run's setting {}={}, so that is left out",
               plugin.name, path, to_json(value)));
  };
  for (const Json::Member& setting : plugin.settings.members()) {
    const std::string path = renames.current_path(setting.key);
    if (!settings.has(path)) {
      leave_out(setting.key, setting.value);
      continue;
    }
    if (path != setting.key) {
      notes[path].push_back(format("'{}' is now '{}'", setting.key, path));
    }
    Json& value = settings.member(path) = with_whole_numbers(setting.value);
    Problems problems;
    update_value(scheme.at(path), value, {}, problems);
    for (const Problem& problem : problems.all()) {
      notes[path].push_back(problem.message);
    }
  }
  Json values = Json::Object();
  visit_fields(scheme.root(), settings, [&](const SchemeNode& field, const std::string& unmet) {
    const std::string& path = field.path();
    const Json& stored = settings[path];
    if (!unmet.empty() || stored == field.default_value() ||
        (!field.is_required() && stored == completed(field, field.default_value()))) {
      return;
    }
    const Json value = without_lines(without_idle_fields(field, stored));
    if (names_output(field, value)) {
      const std::string text = value.is_string() ? value.string() : to_json(value);
      tell_line("a path that the run names is not written to; to use it, add --set " +
                shell_word(format("{}.{}={}", plugin.name, path, text)));
    } else if (Problems misfit; !field.check_value(value, {}, misfit)) {
      leave_out(path, value);
    } else {
      configure_value(values, path, value);
      for (const std::string& note : notes[path]) {
        tell_line(format("note: the run's settings of {}: {}", plugin.name, note));
      }
    }
  });
  return values;
}

// Empty if it has all that it requires.
std::string missing_field(const Scheme& scheme, const Json& values) {
  Json settings = scheme.defaults();
  Problems misfits;
  scheme.apply(values, {}, settings, misfits);
  Problems problems;
  visit_fields(scheme.root(), settings, [&](const SchemeNode& field, const std::string& unmet) {
    check_completeness(field, settings[field.path()], unmet, {"", 0, field.path()}, problems);
  });
  const auto error = std::ranges::find(problems.all(), Severity::kError, &Problem::severity);
  return error != problems.all().end() ? error->place.key_path : "";
}

// The run's own process plugins, as a config. A run may come from anywhere, so the libraries that
// it names are looked for among the installed ones and never loaded by its paths.
Json stored_config(const RunFolder& folder, const Strings& assignments) {
  Json config = Json::Object{{"Plugins", Json::Array()}};
  PluginCatalog catalog;
  for (const PlannedPlugin& plugin : Plan::from_json(folder.manifest["plan"]).plugins) {
    if ((plugin.stages & SHIM_STAGE_PROCESS) == 0) {
      continue;
    }
    const std::string file_name = plugin.path.filename();
    const Scheme* scheme = nullptr;
    try {
      scheme = &catalog.find(file_name).scheme;
    } catch (const Error&) {
      tell(printable(format("shim: the run's plugin {} is not installed; to use it, add -p {}",
                            plugin.name, shell_word(plugin.path))) +
           "\n");
      continue;
    }
    const Json values = stored_values(plugin, *scheme);
    const bool is_assigned = std::ranges::any_of(assignments, [&plugin](const std::string& each) {
      return each.starts_with(plugin.name + ".");
    });
    if (const std::string missing = missing_field(*scheme, values);
        !missing.empty() && !is_assigned) {
      tell_line(format("the run's plugin {0} is left out, as it requires --set {0}.{1}=VALUE",
                       plugin.name, missing));
      continue;
    }
    config.member("Plugins").append(Json::Object{
        {"name", plugin.name}, {"lib", file_name}, {"enable", true}, {"values", values}});
  }
  return config;
}

}  // namespace

void require_not_input(std::string_view flag, const Path& output, const Path& input,
                       const RunFolder& folder) {
  const auto is_output = [&output](const Path& path) {
    std::error_code absent;
    return std::filesystem::equivalent(path, output, absent) && !is_directory(path, absent);
  };
  if (is_output(input)) {
    throw Error("{}: {} is the input", flag, output.string());
  }
  if (std::ranges::any_of(folder.captures, is_output) ||
      std::ranges::any_of(list_directory(folder.directory, capture::kJournalExtension),
                          is_output) ||
      is_output(folder.directory / symbols::kSymbolFileName) ||
      is_output(folder.directory / capture::kManifestName)) {
    throw Error("{}: {} is part of the input", flag, output.string());
  }
}

Plan plan_for_processing(Request request, const RunFolder& folder) {
  Json stored = Json::Object();
  const bool uses_stored = request.config_file.empty();
  PluginCatalog catalog(request.chain.empty() ? std::vector<Path>() : PluginCatalog::search_path());
  const bool has_own_chain = replaces_chain(request.chain, catalog);
  if (uses_stored) {
    stored = !has_own_chain ? stored_config(folder, request.assignments) : stored;
    request.config_file = folder.directory / capture::kManifestName;
  }
  Planner planner(request, uses_stored ? &stored : nullptr);
  if (uses_stored && !has_own_chain) {
    planner.trust_stored_settings();
  }
  for (const Problem& problem : planner.problems().all()) {
    // A stored run spells out every default, and had its notes when it began.
    if (!uses_stored || problem.severity != Severity::kNote || problem.place.origin == "--set") {
      tell(problem.text() + "\n");
    }
  }
  if (planner.problems().has_errors()) {
    throw Error("the configuration has errors");
  }
  Plan plan = planner.plan();
  for (const Json::Member& setting : folder.manifest["plan"]["general"].members()) {
    plan.general.member(setting.key) = setting.value;
  }
  if (folder.manifest.has("plan")) {
    std::string session = plan.general["session"].string();
    std::ranges::replace(session, '/', '_');
    plan.general.member("session") = session;
    plan.general.member("outdir") = folder.directory / "files";
  }
  for (const PlannedPlugin& plugin : plan.plugins) {
    if (has_own_chain && plugin.stages == SHIM_STAGE_CALLS) {
      throw Error("-p: {} has no process hook, so it can do nothing with a stored run",
                  plugin.name);
    }
  }
  return plan;
}

Plan plan_analysis(const AnalysisOptions& options, const Path& input, const RunFolder& folder) {
  for (const auto& [flag, path] : options.outputs) {
    require_not_input(flag, path, input, folder);
  }
  return plan_for_processing(options.request, folder);
}

Report analyse(const AnalysisOptions& options, const report::Demand& demand, const Path& input) {
  RunReader run = open_any_input(options, input);
  run.narrow(options.filter);
  return process_run(run, plan_analysis(options, input, run.folder()), SHIM_OCCASION_STORED,
                     demand);
}

}  // namespace shim::ctl
