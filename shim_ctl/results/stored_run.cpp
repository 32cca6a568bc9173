#include "results/stored_run.hpp"

#include <algorithm>

#include "capture/format/format.hpp"
#include "console/output.hpp"
#include "results/formats.hpp"

namespace shim::ctl {
namespace {

// A plugin may have renamed a field or an option since the run.
bool takes(const Scheme& scheme, const Json::Member& setting) {
  Json values = Json::Object();
  configure_value(values, setting.key, setting.value);
  Json settings = scheme.defaults();
  Problems problems;
  scheme.apply(values, {}, settings, problems);
  return settings.has(setting.key) && !problems.has_errors();
}

// The run's own process plugins, as a config. A run may come from anywhere, so the libraries that
// it names are looked for among the installed ones and never loaded by its paths.
Json stored_config(const RunFolder& folder) {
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
    // Nor may it choose a file to be written over.
    Strings outputs;
    for (const SchemeNode& field : scheme->fields()) {
      if (field.widget() == "path" && !field.definition()["only_read"].boolean()) {
        outputs.push_back(field.path());
      }
    }
    const Json defaults = scheme->defaults();
    Json values = Json::Object();
    for (const Json::Member& setting : plugin.settings.members()) {
      if (setting.value == defaults[setting.key]) {
        continue;
      }
      if (contains(outputs, setting.key)) {
        const std::string given =
            format("{}.{}={}", plugin.name, setting.key, setting.value.string());
        tell(printable("shim: a path that the run names is not written to; to use it, add --set " +
                       shell_word(given)) +
             "\n");
      } else if (!takes(*scheme, setting)) {
        tell(printable(format("shim: note: the installed {} does not take the run's setting {}={}, "
                              "so that is left out",
                              plugin.name, setting.key, to_json(setting.value))) +
             "\n");
      } else {
        configure_value(values, setting.key, setting.value);
      }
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
    stored = !has_own_chain ? stored_config(folder) : stored;
    request.config_file = folder.directory / capture::kManifestName;
  }
  Planner planner(request, uses_stored ? &stored : nullptr);
  for (const Problem& problem : planner.problems().all()) {
    // A stored run spells out every default, and had its notes when it began.
    if (!uses_stored || problem.severity != Severity::kNote) {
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
