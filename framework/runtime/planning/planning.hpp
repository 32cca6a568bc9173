// libshim_planning.so, which reads and checks a configuration inside the program. Only the first
// process of a run that has no launcher loads it, so that no other pays for its size.
#pragma once

#include "config/plan.hpp"
#include "loader/hook_use.hpp"

namespace shim {

// Its one export, `shim_planning`. The two libraries are built together, so they agree on C++'s
// types. Each has its own copy of the C++ library, so no exception passes between them.
struct Planning {
  struct Outcome {
    std::string plan_text;  // as for SHIM_PLAN; empty on a failure
    std::string failure;
    bool has_required = false;  // a plugin is required, or may be
  };

  // From the environment. It prints the configuration's warnings.
  Outcome (*plan_new_run)();
  Strings (*describe_idle_hooks)(const Plan& plan, const HookUse& use);
};

}  // namespace shim
