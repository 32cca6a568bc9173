// One process's part in a run: its plan, its plugins and its adapters.
#pragma once

#include <memory>

#include "runtime/dispatch/adapters.hpp"
#include "runtime/dispatch/annotations.hpp"
#include "runtime/dispatch/named_functions.hpp"
#include "runtime/dispatch/program_functions.hpp"
#include "runtime/dispatch/runtime.hpp"

namespace shim {

struct Session {
  Session(Plan given, Runtime::Role given_role);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { runtime.destroy_plugins(); }

  // Has shim_ctl work on what has been recorded. False if that has failed.
  bool process(const char* occasion) const;
  // In the process whose exit ends a run that has no launcher.
  void end_run();

  Plan plan;
  Runtime::Role role;
  bool has_made_plan = false;
  bool is_last_to_exit;
  Path shim_ctl;  // found now, as the program may change directory
  Runtime runtime;
  Adapters adapters;
  Annotations& annotations;
  NamedFunctions& named_functions;
  std::unique_ptr<ProgramFunctions> program_functions;
};

// Never destroyed, but by a later attach: calls come until the process is gone.
inline Session* session = nullptr;

// Sets `session`. `is_awaited` is for the program that a debugger has started.
void begin_session(Plan plan, bool is_awaited);

// Puts the adapters in front of the libraries that have come.
void bind_libraries();

// For a function that a source reports by callbacks.
void add_reported(shim_binding* binding);

}  // namespace shim
