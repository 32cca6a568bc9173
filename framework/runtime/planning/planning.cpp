#include "runtime/planning/planning.hpp"

#include <unistd.h>

#include <algorithm>

#include "loader/idle_hooks.hpp"
#include "loader/job.hpp"
#include "loader/messages.hpp"
#include "loader/planner.hpp"
#include "loader/sanitizer.hpp"

namespace shim {
namespace {

Plan plan_from_environment(bool& has_required) {
  Request request;
  request.complete_from_environment();
  Planner planner(request);
  has_required = std::ranges::any_of(
                     planner.resolved().entries,
                     [](const ChainEntry& entry) { return entry.enabled && entry.required; }) ||
                 (planner.problems().has_errors() &&
                  std::ranges::any_of(planner.files_read(), may_require_plugin));
  planner.problems().throw_errors();
  const std::optional<JobMember> member = JobMember::find();
  for (const Problem& problem : planner.problems().all()) {
    if (!member || member->rank == "0") {
      print_message("", problem.text());
    }
  }
  Plan plan = planner.plan_new_run();
  for (const PlannedPlugin& plugin : plan.plugins) {
    if (!missing_sanitizer(plugin.path).empty()) {
      throw Error("{} is built with AddressSanitizer, so the program needs 'shim_ctl run'",
                  plugin.path.string());
    }
  }
  if (member) {
    join_job(*member, plan);
  }
  plan.finishing_pid = getpid();
  return plan;
}

Planning::Outcome plan_new_run() {
  Planning::Outcome outcome;
  try {
    outcome.plan_text = plan_from_environment(outcome.has_required).environment_value();
  } catch (const std::exception& error) {
    outcome.failure = error.what();
  }
  return outcome;
}

Strings describe_idle_hooks(const Plan& plan, const HookUse& use) {
  Strings sentences;
  try {
    for (IdleHook& idle : find_idle_hooks(plan, use, Scrutiny::kAtStart)) {
      sentences.push_back(std::move(idle.sentence));
    }
  } catch (const std::exception& error) {
    sentences.push_back(format("cannot check the plugins' hooks: {}", error.what()));
  }
  return sentences;
}

}  // namespace
}  // namespace shim

extern "C" SHIM_EXPORT const shim::Planning shim_planning{shim::plan_new_run,
                                                          shim::describe_idle_hooks};
