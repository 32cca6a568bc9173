// Stops a run that would otherwise go on without a plugin that its config requires.
//
// All but the first works in a signal handler, and in a child of vfork.
#pragma once

#include <string_view>

#include "config/plan.hpp"
#include "runtime/recorder/run_files.hpp"

namespace shim {

// Before any plugin is loaded. It does not return if the run has been stopped already.
void enforce_required(const Plan& plan);

// Ends this process, and those between it and the run's first one, which is ended too.
[[noreturn]] void stop_run(const capture::RunFiles* run, std::string_view plugin,
                           std::string_view verdict, std::string_view cause);

// For calls that no plugin will see. It returns unless a required plugin sees calls.
void stop_if_required(const capture::RunFiles* run, std::string_view subject,
                      std::string_view cause);

// With no handler and no flush, which would write what the plugin has not seen.
[[noreturn]] void exit_as_stopped();

}  // namespace shim
