// How a process comes by its plan, and what it leaves in the environment for its children.
#pragma once

#include "config/plan.hpp"
#include "loader/hook_use.hpp"

namespace shim {

// In place of a plan that could not be made, so that a bad config is reported once.
constexpr const char* kNoPlan = "none";

void set_variable(const char* name, const char* value);
void unset_variable(const char* name);

// Empty in the first process of a run that has no launcher.
std::string_view inherited_text();
Plan inherited_plan(std::string_view text);

// For that first process. It may throw an Error, and says before that whether a plugin is required.
Plan make_first_plan(bool& has_required);
// Likewise, since nobody may come after the program to do it.
void tell_idle_hooks(const Plan& plan, const HookUse& use);

// In a program that an attached process has started. Its children get the variables again, for as
// long as the attach lasts.
void forget_variables();

}  // namespace shim
