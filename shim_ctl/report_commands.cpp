// shim_ctl report, export and finish: the commands that work on a stored run.
#include <unistd.h>

#include "commands.hpp"
#include "finishing.hpp"
#include "formats/export.hpp"
#include "formats/input.hpp"
#include "output.hpp"
#include "trace/capture_file.hpp"

namespace shim::ctl {
namespace {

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
    Json defaults;
    try {
      defaults = catalog.find(file_name).scheme.defaults();
    } catch (const Error&) {
      tell(printable(format("shim: the run's plugin {} is not installed; to use it, add -p {}",
                            plugin.name, shell_word(plugin.path))) +
           "\n");
      continue;
    }
    Json values = Json::Object();
    for (const Json::Member& setting : plugin.settings.members()) {
      // Nor may it choose a file to be written over.
      if (setting.value != defaults[setting.key] && setting.key != "nodes.csv_file" &&
          setting.key != "nodes.xlsx_file") {
        configure_value(values, setting.key, setting.value);
      }
    }
    config.member("Plugins").append(Json::Object{
        {"name", plugin.name}, {"lib", file_name}, {"enable", true}, {"values", values}});
  }
  return config;
}

Plan plan_for_processing(Request request, const RunFolder& folder) {
  Json stored = Json::Object();
  const bool uses_stored = request.config_file.empty();
  if (uses_stored) {
    stored = request.chain.empty() ? stored_config(folder) : stored;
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
  for (const PlannedPlugin& plugin : plan.plugins) {
    if (!request.chain.empty() && (plugin.stages & SHIM_STAGE_PROCESS) == 0) {
      throw Error("-p: {} has no process hook, so it can do nothing with a stored run",
                  plugin.name);
    }
  }
  return plan;
}

void ask_for_nodes(const Options& options, Strings& assignments) {
  if (options.nodes.table) {
    assignments.push_back(format("TraceAnalyzer.nodes.{}=true", options.json ? "json" : "text"));
  }
  for (const auto& [type, path] :
       {std::pair("csv", options.nodes.csv), std::pair("xlsx", options.nodes.xlsx)}) {
    if (std::error_code absent; std::filesystem::equivalent(path, options.input, absent)) {
      throw Error("--trace-analyzer-{}: {} is the input", type, path.string());
    }
    if (!path.empty()) {
      assignments.push_back(format("TraceAnalyzer.nodes.{}_file={}", type, path.string()));
    }
  }
}

int tell_failures(const Report& report) {
  for (const std::string& failure : report.failures) {
    tell(format("shim: {}\n", failure));
  }
  return report.failures.empty() ? 0 : kBadInput;
}

// After _exit or a crash with no launcher, or when a job was killed, nobody has finished the run.
bool is_left_unfinished(const RunReader& run) {
  const RunFolder& folder = run.folder();
  const Plan plan = Plan::from_json(folder.manifest["plan"]);
  return folder.scratch == nullptr && (plan.finishing_pid != 0 || !plan.job_rank.empty()) &&
         !run.is_still_growing() && !is_present(folder.directory / kSummaryName) &&
         access(folder.directory.c_str(), W_OK) == 0;
}

}  // namespace

int finish(const Options& options) {
  const RunFolder folder = RunFolder::locate(options.input);
  Plan plan = Plan::from_json(folder.manifest["plan"]);
  plan.run_directory = folder.directory;
  dup2(STDERR_FILENO, STDOUT_FILENO);  // the program's output is its own
  if (options.occasion == "quiet") {
    RunReader run(folder);
    return tell_failures(process_run(run, plan, SHIM_OCCASION_REQUESTED));
  }
  if (options.occasion == "requested") {
    finish_run(plan, "\nshim: the run so far\n", SHIM_OCCASION_REQUESTED);
  } else {
    finish_run(plan, "\nshim: the run has ended\n", SHIM_OCCASION_RUN_ENDED);
  }
  return 0;
}

int report(const Options& options) {
  RunReader run = open_input(options.input);
  Request request = options.request;
  if (!options.warm_up.empty()) {
    request.assignments.push_back("TraceAnalyzer.warm_up=" + options.warm_up);
  }
  if (!options.sections.empty()) {
    request.assignments.push_back("TraceAnalyzer.show=" + join(options.sections, ","));
  } else if (options.json) {
    request.assignments.emplace(request.assignments.begin(), "TraceAnalyzer.show=all");
  }
  if (options.all) {
    request.assignments.emplace_back("TraceAnalyzer.rows=0");
  }
  ask_for_nodes(options, request.assignments);
  const bool finishes = is_left_unfinished(run);
  const Plan plan = plan_for_processing(request, run.folder());
  const Report report =
      process_run(run, plan, finishes ? SHIM_OCCASION_RUN_ENDED : SHIM_OCCASION_STORED);
  print(options.json ? to_pretty_json(report.json) : report.text());
  if (finishes) {
    store_results(run, report, plan.general);
  } else {
    tell_files(report);
  }
  return tell_failures(report);
}

int export_events(const Options& options) {
  RunReader run = open_input(options.input);
  // Process plugins may add events; the analyzer adds only its nodes, and else would cost a pass.
  Plan plan = plan_for_processing(options.request, run.folder());
  std::erase_if(plan.plugins, [](const PlannedPlugin& plugin) {
    return plugin.name == "TraceAnalyzer" && !plugin.settings["nodes.json"].boolean();
  });
  const int status = tell_failures(process_run(run, plan, SHIM_OCCASION_STORED));

  const bool is_to_stdout = options.output == "-";
  const auto [count, is_simulated] =
      export_run(run, options.format, is_to_stdout ? "/dev/stdout" : options.output);
  for (const std::string& warning : run.warnings()) {
    tell(format("shim: warning: {}\n", printable(warning)));
  }
  if (options.json) {
    print_json(
        Json::Object{{"file", options.output}, {"events", count}, {"simulated", is_simulated}});
  } else if (!is_to_stdout) {
    print(format("Wrote {} events to {}{}\n", count, options.output.string(),
                 is_simulated ? " (device times are simulated)" : ""));
  }
  return status;
}

}  // namespace shim::ctl
