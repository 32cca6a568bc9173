#include "run/run_checks.hpp"

#include <shim/annotate.h>

#include <algorithm>
#include <shim/support/function_globs.hpp>

#include "base/environment.hpp"
#include "base/function_name.hpp"
#include "base/obstacles.hpp"
#include "capture/reader/journal.hpp"
#include "loader/idle_hooks.hpp"
#include "loader/library.hpp"
#include "loader/named_libraries.hpp"
#include "loader/program_names.hpp"

namespace shim::ctl {
namespace {

struct KnownNames {
  Strings apis;
  Strings functions;
};

KnownNames names_in(const EventTables& seen) {
  KnownNames known;
  for (const shim_name& name : seen.names()) {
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
  for (const std::string& glob :
       split_function_names(join(plugin.settings[field].strings(), ","))) {
    if (!glob.starts_with('!') && !FunctionGlobs(glob).matches_any(names)) {
      notes.push_back(format("{}.{}: '{}' matches nothing{}", plugin.name, field, glob,
                             function_suggestion(glob, names)));
    }
  }
}

// A setting is the better thing to name, as that is what the user would change. But an adapter that
// is off is the better cause.
void add_idle_hooks(const PlannedPlugin& plugin, const std::vector<IdleHook>& all, Strings& notes) {
  Strings by_hooks;
  bool is_any_off = false;
  for (const IdleHook& idle : all) {
    if (idle.plugin == plugin.name) {
      by_hooks.push_back(idle.sentence);
      is_any_off = is_any_off || idle.cause == IdleHook::kAdapterOff;
    }
  }
  if (notes.empty() || is_any_off) {
    notes = by_hooks;
  }
}

// Only under a launcher has every process had a folder for its note.
Strings find_idle_programs(const Plan& plan, const RunFolder& folder, const HookUse& use) {
  Strings notes;
  if (!folder.manifest.has("launched")) {
    return notes;
  }
  Strings names = use.programs;
  for (const Unseen& unseen : Journal(folder).unseen) {
    if (unseen.kind == kUnseenProcess) {
      names.emplace_back(file_name_of(unseen.what));
    }
  }
  if (const std::string& awaited = folder.manifest["awaited"].string();
      !awaited.empty() && !use.is_noted && names.empty()) {
    return {format("{} was never started, or not with Shim's variables", awaited)};
  }
  for (const std::string& glob : plan.general["programs"].strings()) {
    if (!glob.starts_with('!') && !GlobList({glob}).matches_any(names)) {
      notes.push_back(format("GeneralSettings.programs: '{}' matches no program that ran{}", glob,
                             suggestion(glob, names)));
    }
  }
  return notes;
}

void check_function_choice(const Json& general, const HookUse& use, const Strings& names,
                           Strings& notes) {
  if (!wants_program_functions(general)) {
    return;
  }
  if (!contains(use.met, kProgramApi)) {
    notes.emplace_back(
        "no program that ran has instrumented functions; build it with -finstrument-functions, -pg "
        "or -fpatchable-function-entry=5, or use -t hotspots, which needs no new build");
    return;
  }
  for (const std::string field : {"names", "files"}) {
    for (const std::string& glob : chosen_globs(general, field)) {
      if (!glob.starts_with('!') && !contains(use.met, met_choice(field, glob))) {
        notes.push_back(format(
            "GeneralSettings.functions.{}: '{}' matches no function that was called{}", field, glob,
            field == "names" ? function_suggestion(glob, names) : "; a choice by file needs -g"));
      }
    }
  }
}

}  // namespace

ProgramCheck check_program(const std::string& name, const Strings& chosen) {
  PathText program = find_program(name, environment("PATH"));
  ProgramCheck check{is_present(program.c_str()) ? program.c_str() : "", {}};
  if (const Obstacle* obstacle = find_obstacle(program)) {
    if (is_chosen(GlobList(chosen),
                  {std::string(file_name_of(name)), std::string(file_name_of(program))})) {
      check.unseen.push_back({kUnseenProcess, program.c_str(), obstacle->why, obstacle->remedy});
    }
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

Strings find_idle_settings(const Plan& plan, const RunFolder& folder, const HookUse& use,
                           const EventTables& seen) {
  Strings notes = find_idle_programs(plan, folder, use);
  KnownNames known = names_in(seen);
  check_function_choice(plan.general, use, known.functions, notes);
  std::vector<std::pair<std::string, std::string>> hooked;
  for (size_t index = 0; index < known.apis.size(); ++index) {
    hooked.emplace_back(known.apis[index], known.functions[index]);
  }
  const bool has_globs = std::ranges::any_of(plan.plugins, [](const PlannedPlugin& plugin) {
    return !plugin.settings["apis"].items().empty() ||
           !plugin.settings["functions"].items().empty();
  });
  std::vector<std::pair<std::string, std::string>> offered = hooked;
  if (has_globs || !std::ranges::all_of(use.hooks, [](const HookUse::Hook& hook) {
        return hook.has_matched || hook.functions.empty();
      })) {
    for (auto& [api, symbol] : headerless_functions(plan, use)) {
      known.functions.push_back(symbol);
      offered.emplace_back(std::move(api), std::move(symbol));
    }
  }
  const std::vector<IdleHook> idle_hooks = find_idle_hooks(plan, use, Scrutiny::kAfterRun, offered);
  // The names that a program gives its ranges are in its capture alone.
  bool knows_names = !hooked.empty() || !contains(use.apis, SHIM_ANNOTATION_API);
  const Strings active = hooked.empty() && !use.records ? use.apis : known.apis;
  known.apis.insert(known.apis.end(), use.apis.begin(), use.apis.end());
  for (const PlannedAdapter& adapter : plan.adapters) {
    if (contains(plan.general["adapters"].strings(), adapter.path.string()) && !active.empty() &&
        !contains(active, adapter.name)) {
      notes.push_back(
          format("the adapter {} was idle: no process loaded {}, or no plugin wants its calls",
                 adapter.name, adapter.libraries.empty() ? "it" : join(adapter.libraries, " or ")));
    }
    knows_names &= !hooked.empty() || adapter.variables.empty() || !contains(active, adapter.name);
    if (has_globs) {
      add_names_of(adapter, known);  // which takes some milliseconds
    }
  }
  for (const PlannedPlugin& plugin : plan.plugins) {
    Strings by_settings;
    check_globs(plugin, "apis", known.apis, by_settings);
    if (knows_names) {
      check_globs(plugin, "functions", known.functions, by_settings);
    }
    add_idle_hooks(plugin, idle_hooks, by_settings);
    std::ranges::move(by_settings, std::back_inserter(notes));
  }
  return notes;
}

}  // namespace shim::ctl
