#include "run/run_checks.hpp"

#include <algorithm>

#include "base/environment.hpp"
#include "base/obstacles.hpp"
#include "loader/library.hpp"

namespace shim::ctl {
namespace {

struct KnownNames {
  Strings apis;
  Strings functions;
};

KnownNames names_in(const EventTables& seen) {
  KnownNames known;
  for (const auto& [key, name] : seen.names()) {
    known.apis.emplace_back(name.api);
    known.functions.emplace_back(name.name);
  }
  return known;
}

void add_names_of(const PlannedAdapter& planned, KnownNames& known) {
  known.apis.push_back(planned.name);
  std::ranges::move(function_names(planned.path), std::back_inserter(known.functions));
}

void check_globs(const PlannedPlugin& plugin, const char* field, const Strings& names,
                 Strings& notes) {
  for (const std::string& glob : split(join(plugin.settings[field].strings(), ","), ',')) {
    if (!glob.starts_with('!') && !GlobList({glob}).matches_any(names)) {
      notes.push_back(format("{}.{}: '{}' matches nothing{}", plugin.name, field, glob,
                             suggestion(glob, names)));
    }
  }
}

}  // namespace

ProgramCheck check_program(const std::string& name) {
  PathText program = find_program(name, environment("PATH"));
  ProgramCheck check{is_present(program.c_str()) ? program.c_str() : "", {}};
  if (const Obstacle* obstacle = find_obstacle(program)) {
    check.unseen.push_back({kUnseenProcess, program.c_str(), obstacle->why, obstacle->remedy});
    check.takes_preload = !obstacle->shuns_preload;
  }
  return check;
}

Strings reasons_to_wait(const Resolved& resolved) {
  constexpr const char* kField = "start_disabled";
  Strings reasons;
  for (const ChainEntry& entry : resolved.entries) {
    if (const auto given = entry.given.find(kField);
        entry.enabled && entry.settings[kField].boolean() && given != entry.given.end()) {
      reasons.push_back(
          format("profiling never started: {} sets {}.{}, and the program did not start it",
                 given->second.origin, entry.name, kField));
    }
  }
  return reasons;
}

Strings reasons_to_expect_nothing(const Plan& plan) {
  Strings reasons;
  if (environment("HABANA_SHIM_DISABLE") == "1") {
    reasons.emplace_back("HABANA_SHIM_DISABLE=1 turns profiling off");
  }
  if (std::ranges::none_of(plan.plugins, [](const PlannedPlugin& plugin) {
        return (plugin.stages & SHIM_STAGE_CALLS) != 0;
      })) {
    reasons.emplace_back("no enabled plugin sees calls; 'shim_ctl chain' shows the chain");
  }
  return reasons;
}

Strings find_idle_settings(const Plan& plan, const EventTables& seen) {
  Strings notes;
  KnownNames known = names_in(seen);
  const bool has_globs = std::ranges::any_of(plan.plugins, [](const PlannedPlugin& plugin) {
    return !plugin.settings["apis"].items().empty() ||
           !plugin.settings["functions"].items().empty();
  });
  for (const PlannedAdapter& adapter : plan.adapters) {
    if (contains(plan.general["adapters"].strings(), adapter.path.string()) &&
        !seen.names().empty() && !contains(known.apis, adapter.name)) {
      notes.push_back(
          format("the adapter {} was idle: no process loaded {}, or no plugin wants its calls",
                 adapter.name, adapter.libraries.empty() ? "it" : join(adapter.libraries, " or ")));
    }
    if (has_globs) {
      add_names_of(adapter, known);  // which takes some milliseconds
    }
  }
  for (const PlannedPlugin& plugin : plan.plugins) {
    check_globs(plugin, "apis", known.apis, notes);
    check_globs(plugin, "functions", known.functions, notes);
  }
  return notes;
}

}  // namespace shim::ctl
