// shim_ctl doctor
#include <algorithm>

#include "base/environment.hpp"
#include "config/catalog_views.hpp"
#include "config/commands.hpp"
#include "console/output.hpp"
#include "loader/elf_file.hpp"
#include "loader/library.hpp"
#include "loader/unadapted.hpp"
#include "run/delivery.hpp"
#include "run/run_checks.hpp"

namespace shim::ctl {
namespace {

Json adapters_json(const Resolved& resolved) {
  AdapterCatalog catalog;
  for (const std::string& path : resolved.general["adapters"].strings()) {
    try {
      catalog.adapters.push_back(inspect_adapter(path));
    } catch (const Error& error) {
      catalog.skipped.push_back({path, error.what()});
    }
  }
  Json adapters = Json::Array();
  for (const AdapterFile& file : catalog.adapters) {
    adapters.append(Json::Object{{"name", file.adapter.name},
                                 {"path", file.adapter.path},
                                 {"libraries", file.adapter.libraries},
                                 {"variables", file.adapter.variables},
                                 {"on_by_default", file.on_by_default}});
  }
  return Json::Object{{"adapters", adapters},
                      {"skipped", skipped_json(catalog.skipped)},
                      {"searched", paths_json(catalog.directories)}};
}

Json variables_json() {
  Json variables = Json::Object();
  for (const char* name : {"HABANA_PROFILE", "HABANA_PROF_CONFIG", "HABANA_PLUGINS_LIB_PATH",
                           "HABANA_SHIM_DISABLE", "LD_PRELOAD"}) {
    if (!environment(name).empty()) {
      variables.member(name) = environment(name);
    }
  }
  return variables;
}

// Those that it links itself. A script has none.
Strings libraries_of(const Path& program) {
  try {
    return ElfFile(program).needed_libraries();
  } catch (const Error&) {
    return {};
  }
}

// All that would stop a run, or leave its report empty.
Strings find_obstacles(Planner& planner, const DoctorOptions& options) {
  Strings obstacles = planner.problems().texts(Severity::kError);
  if (!is_present(install_prefix() / "lib/libshim.so")) {
    obstacles.push_back(format("{} is missing", (install_prefix() / "lib/libshim.so").string()));
  }
  ProgramCheck check = check_program(options.program);
  if (!options.program.empty() && check.path.empty()) {
    obstacles.push_back(format("the program {} is not found", options.program.string()));
  }
  if (planner.problems().has_errors()) {
    return obstacles;
  }
  const Plan plan = planner.plan();
  for (const PlannedPlugin& plugin : plan.plugins) {
    try {
      load_plugin(plugin.path);
    } catch (const Error& error) {
      obstacles.emplace_back(error.what());
    }
  }
  std::ranges::move(reasons_to_expect_nothing(plan), std::back_inserter(obstacles));
  const UnadaptedLibraries unadapted(plan);
  for (const std::string& library : libraries_of(check.path)) {
    if (const std::optional<Unseen> unseen = unadapted.examine(library.c_str())) {
      check.unseen.push_back(*unseen);
    }
  }
  for (const Unseen& unseen : check.unseen) {
    obstacles.push_back(format("{}; to see it, {}", unseen.sentence(), unseen.remedy));
  }
  return obstacles;
}

std::string describe_use(const Json& adapter) {
  const Strings variables = adapter["variables"].strings();
  return (variables.empty() ? "for " + join(adapter["libraries"].strings(), ", ")
                            : "through " + variables.front()) +
         (adapter["on_by_default"].boolean() ? "" : ", if --api names it");
}

// With the notes, which say what will have no effect.
Strings warnings_of(const Problems& problems) {
  Strings warnings = problems.texts(Severity::kWarning);
  std::ranges::copy(problems.texts(Severity::kNote), std::back_inserter(warnings));
  return warnings;
}

void print_search(const char* title, const Json& search, const char* key) {
  print(format("\n{}\n", title));
  for (const std::string& directory : search["searched"].strings()) {
    print_line(format("  searched {}{}", directory, is_present(directory) ? "" : " (absent)"));
  }
  std::vector<Strings> rows;
  for (const Json& found : search[key].items()) {
    rows.push_back({"found " + found["name"].string(), found["path"].string(),
                    found.has("libraries") ? describe_use(found) : ""});
  }
  print_table(rows, "  ");
  print_skipped(search["skipped"]);
}

void print_findings(const Json& findings, const DoctorOptions& options) {
  print_line(format("Shim {} in {}", SHIM_VERSION, findings["prefix"].string()));
  for (const Json::Member& variable : findings["environment"].members()) {
    print_line(format("  {}={}", variable.key, variable.value.string()));
  }
  print_search("Plugins", findings["plugins"], "plugins");
  print_search("Adapters", findings["adapters"], "adapters");
  print("\nConfiguration\n");
  for (const std::string& file : findings["config_files"].strings()) {
    print_line(format("  read {}", file));
  }
  for (const std::string& warning : findings["warnings"].strings()) {
    print(format("  {}\n", warning));
  }
  const Strings waiting = findings["waiting_runs"].strings();
  print(waiting.empty() ? "" : "\nRuns that have not ended, or that wait for 'shim_ctl report'\n");
  for (const std::string& run : waiting) {
    print_line("  " + run);
  }
  print("\n");
  for (const std::string& obstacle : findings["obstacles"].strings()) {
    print_line(format("Problem: {}", obstacle));
  }
  if (findings["ok"].boolean()) {
    print(options.program.empty() ? "No problems found.\n"
                                  : format("No problems found: {} can be intercepted.\n",
                                           printable(findings["program"].string())));
  }
}

}  // namespace

int doctor(const DoctorOptions& options) {
  Planner planner(options.request);
  const Strings obstacles = find_obstacles(planner, options);
  Json findings = Json::Object{{"ok", obstacles.empty()},
                               {"obstacles", obstacles},
                               {"warnings", warnings_of(planner.problems())},
                               {"version", SHIM_VERSION},
                               {"prefix", install_prefix()},
                               {"waiting_runs", paths_json(waiting_runs())},
                               {"environment", variables_json()},
                               {"config_files", paths_json(planner.files_read())},
                               {"plugins", plugins_json(PluginCatalog())},
                               {"adapters", adapters_json(planner.resolved())}};
  if (!options.program.empty()) {
    findings.member("program") = check_program(options.program).path;
  }
  options.json ? print_json(findings) : print_findings(findings, options);
  return obstacles.empty() ? 0 : kBadInput;
}

}  // namespace shim::ctl
