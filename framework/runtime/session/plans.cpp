#include "runtime/session/plans.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "base/environment.hpp"
#include "loader/messages.hpp"
#include "loader/preload.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/planning/planning.hpp"

namespace shim {
namespace {

const Planning* planning = nullptr;

void load_planning() {
  void* library = dlopen(planning_path().c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "shim_planning") : nullptr;
  if (entry == nullptr) {
    throw Error("{}", dlerror());
  }
  planning = static_cast<const Planning*>(entry);
}

}  // namespace

// By libc's own functions, because bash replaces them with some that do not work before main.
void set_variable(const char* name, const char* value) {
  reinterpret_cast<decltype(&setenv)>(dlsym(RTLD_NEXT, "setenv"))(name, value, 1);
}

void unset_variable(const char* name) {
  reinterpret_cast<decltype(&unsetenv)>(dlsym(RTLD_NEXT, "unsetenv"))(name);
}

std::string_view inherited_text() {
  const char* text = secure_getenv(kPlanVariable);
  return text != nullptr ? text : "";
}

// The state folder may be one that this host does not share, and the output folder one that it
// does.
Plan inherited_plan(std::string_view text) {
  Plan plan = Plan::from_environment_value(text);
  if (plan.host != host_name()) {
    if (!is_present(plan.run_directory)) {
      plan.run_directory = plan.final_directory();
    }
    plan.finishing_pid = 0;
    plan.launcher_pid = 0;
    plan.free_bytes = std::min(plan.free_bytes, free_bytes(plan.run_directory));
  }
  return plan;
}

Plan make_first_plan(bool& has_required) {
  set_variable(kPlanVariable, kNoPlan);
  load_planning();
  const Planning::Outcome outcome = planning->plan_new_run();
  has_required = outcome.has_required;
  if (outcome.plan_text.empty()) {
    throw Error("{}", outcome.failure);
  }
  set_variable(kPlanVariable, outcome.plan_text.c_str());
  return Plan::from_environment_value(outcome.plan_text);
}

void tell_idle_hooks(const Plan& plan, const HookUse& use) {
  const HostScope scope;
  if (plan.job_rank.empty() || plan.job_rank == "0") {
    for (const std::string& sentence : planning->describe_idle_hooks(plan, use)) {
      print_message("", sentence);
    }
  }
}

void forget_variables() {
  unset_variable(kPlanVariable);
  Strings libraries = split(environment(kPreloadVariable), ':');
  std::erase_if(libraries, [](const std::string& each) { return each.ends_with(kLibraryName); });
  if (libraries.empty()) {
    unset_variable(kPreloadVariable);
  } else {
    set_variable(kPreloadVariable, join(libraries, ":").c_str());
  }
}

}  // namespace shim
