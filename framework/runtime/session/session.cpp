#include "runtime/session/session.hpp"

#include <cstdio>

#include "base/environment.hpp"
#include "base/function_name.hpp"
#include "loader/job.hpp"
#include "loader/preload.hpp"
#include "loader/program_names.hpp"
#include "runtime/dispatch/attachment.hpp"
#include "runtime/dispatch/finisher.hpp"
#include "runtime/dispatch/passing_folder.hpp"
#include "runtime/dispatch/required.hpp"
#include "runtime/stacks/stacks.hpp"

namespace shim {
namespace {

template <class Names>
Names& lasting(Runtime& runtime) {
  static Names& only = *new Names(runtime);
  only.move_to(runtime);
  return only;
}

// Before any plugin can end the process. Only a launcher reads it.
void note_program_names(const Plan& plan, const Strings& names) {
  HookUse use;
  use.programs = names;
  const std::string note = use.note(false);
  if (const Path path = HookUse::path_of_note(plan.run_directory, note); !is_present(path)) {
    capture::RunFiles(plan.run_directory, "", file_mode(plan.general)).write_new_file(path, note);
  }
}

}  // namespace

Session::Session(Plan given, Runtime::Role given_role)
    : plan(std::move(given)),
      role(given_role),
      is_last_to_exit(environment(kPreloadVariable).find(kLibraryName) != std::string::npos),
      shim_ctl(install_prefix() / "bin/shim_ctl"),
      runtime(
          plan, plan_text(),
          [this](bool is_quiet) { return process(is_quiet ? "quiet" : "requested"); }, role),
      adapters(runtime, plan),
      annotations(lasting<Annotations>(runtime)),
      named_functions(lasting<NamedFunctions>(runtime)) {
  if (role != Runtime::Role::kLeftOut && wants_program_functions(plan.general)) {
    program_functions = std::make_unique<ProgramFunctions>(runtime, plan.general, shim_ctl);
  }
}

bool Session::process(const char* occasion) const {
  constexpr FileIdentity kNoFile{-2, -2};  // so the finisher prints to /dev/null
  return run_finisher(shim_ctl, plan.run_directory, plan.is_quiet ? kNoFile : plan.standard_error,
                      occasion);
}

void Session::end_run() {
  runtime.note_hook_use(true);
  runtime.recorder().let_go();
  runtime.windows().leave();
  if (plan.job_rank.empty() ? runtime.recorder().run().is_there()
                            : leave_or_withdraw(plan.run_directory, plan.job_rank)) {
    const PlannedPlugin* required = plan.first_required(SHIM_STAGE_PROCESS);
    if (!process("ended") && required != nullptr) {
      print_message(
          "", format("the required plugin {} may not have finished its work", required->name));
      static_cast<void>(std::fflush(nullptr));
      exit_as_stopped();
    }
  }
}

void begin_session(Plan plan, bool is_awaited) {
  const Strings globs = plan.general["programs"].strings();
  const Strings names = globs.empty() && !is_awaited ? Strings() : own_program_names();
  if (!names.empty() && plan.finishing_pid == 0) {
    note_program_names(plan, names);
  }
  const bool may_record_nothing = plan.may_record_nothing();
  Runtime::Role role =
      may_record_nothing ? Runtime::Role::kRecordsIfAsked : Runtime::Role::kRecords;
  if (!globs.empty() && !is_chosen(GlobList(globs), names)) {
    role = Runtime::Role::kLeftOut;
    plan.adapters.clear();
  }
  session = new Session(std::move(plan), role);
  if (may_record_nothing && !is_attached && !session->runtime.recorder().is_wanted()) {
    capture::take_homeless_entry = tell_entry;
    expect_folder_to_pass(session->plan);
  }
}

void bind_libraries() {
  if (session->role != Runtime::Role::kLeftOut) {
    stacks::notice_library(load_counts().unloads);
    session->adapters.bind_new_libraries();
  }
  if (session->program_functions != nullptr) {
    session->program_functions->notice_libraries();
  }
  session->runtime.note_hook_use();
}

void add_reported(shim_binding* binding) {
  if (session->program_functions == nullptr ||
      session->program_functions->takes(*binding->function)) {
    session->runtime.add_function(*binding);
  } else {
    session->runtime.pass_over(*binding);
  }
  session->runtime.note_hook_use();
}

}  // namespace shim
