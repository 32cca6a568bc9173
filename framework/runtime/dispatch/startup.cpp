// libshim.so's life in a process: how it starts, notices libraries, and ends.
//
// It starts before its own static constructors have run, so it must have none.
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/environment.hpp"
#include "base/function_name.hpp"
#include "capture/format/attachment.hpp"
#include "loader/idle_hooks.hpp"
#include "loader/job.hpp"
#include "loader/planner.hpp"
#include "loader/preload.hpp"
#include "loader/program_names.hpp"
#include "loader/sanitizer.hpp"
#include "loader/tool_variables.hpp"
#include "runtime/dispatch/adapters.hpp"
#include "runtime/dispatch/annotations.hpp"
#include "runtime/dispatch/attachment.hpp"
#include "runtime/dispatch/cost.hpp"
#include "runtime/dispatch/endings.hpp"
#include "runtime/dispatch/finisher.hpp"
#include "runtime/dispatch/function_hooks.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/kernel_bytes.hpp"
#include "runtime/dispatch/named_functions.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/passing_folder.hpp"
#include "runtime/dispatch/program_functions.hpp"
#include "runtime/dispatch/required.hpp"
#include "runtime/dispatch/split_calls.hpp"
#include "runtime/dispatch/thread_watch.hpp"
#include "runtime/stacks/stacks.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <ios>

extern "C" void __asan_init();

// The sanitizers bring in the shared libstdc++, whose flushes at exit would pass for the program's.
[[gnu::constructor]] static void keep_standard_streams() {
  [[gnu::used]] static const auto* const never_destroyed = new std::ios_base::Init;
}
#endif

namespace shim {
namespace {

constexpr const char* kNoPlan = "none";

template <class Names>
Names& lasting(Runtime& runtime) {
  static Names& only = *new Names(runtime);
  only.move_to(runtime);
  return only;
}

struct Session {
  Session(Plan given, Runtime::Role given_role)
      : plan(std::move(given)),
        role(given_role),
        named_apis(plan.general["apis"].strings()),
        runtime(
            plan, plan_text(),
            [this](bool is_quiet) { return process(is_quiet ? "quiet" : "requested"); }, role),
        adapters(runtime, plan) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { runtime.destroy_plugins(); }

  bool process(const char* occasion) const {
    constexpr FileIdentity kNoFile{-2, -2};  // so the finisher prints to /dev/null
    return run_finisher(shim_ctl, plan.run_directory, plan.is_quiet ? kNoFile : plan.standard_error,
                        occasion);
  }

  void end_run() {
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

  Plan plan;
  Runtime::Role role;
  bool has_made_plan = false;
  bool is_last_to_exit = environment(kPreloadVariable).find(kLibraryName) != std::string::npos;
  Strings named_apis;
  Path shim_ctl = install_prefix() / "bin/shim_ctl";  // now, as the program may change directory
  Runtime runtime;
  Adapters adapters;
  Annotations& annotations = lasting<Annotations>(runtime);
  NamedFunctions& named_functions = lasting<NamedFunctions>(runtime);
  std::unique_ptr<ProgramFunctions> program_functions =
      role != Runtime::Role::kLeftOut && wants_program_functions(plan.general)
          ? std::make_unique<ProgramFunctions>(runtime, plan.general, shim_ctl)
          : nullptr;
};

// Never destroyed, but by a later attach: calls come until the process is gone.
Session* session = nullptr;
bool has_started = false;

// By libc's own functions, because bash replaces them with some that do not work before main.
void set_variable(const char* name, const char* value) {
  reinterpret_cast<decltype(&setenv)>(dlsym(RTLD_NEXT, "setenv"))(name, value, 1);
}

void unset_variable(const char* name) {
  reinterpret_cast<decltype(&unsetenv)>(dlsym(RTLD_NEXT, "unsetenv"))(name);
}

void pass_to_children(const std::string& plan) { set_variable(kPlanVariable, plan.c_str()); }

// In each process, since a script on the way may have named a tool of its own.
void offer_as_tool(const PlannedAdapter& adapter) {
  const char* variable = adapter.variables.front().c_str();
  if (const std::string rival = describe_rival_tool(adapter); !rival.empty()) {
    session->runtime.recorder().warn(rival);
    if (environment(variable) == adapter.path.string()) {
      unset_variable(variable);  // Kokkos aborts if its two variables differ
    }
  } else if (environment(variable).empty()) {
    set_variable(variable, adapter.path.c_str());
  }
}

uint32_t open_adapter(const char* api) {
  if (!session->adapters.open(api)) {
    return SHIM_API_OFF;
  }
  session->runtime.note_hook_use();
  return contains(session->named_apis, api) ? SHIM_API_NAMED : SHIM_API_BY_DEFAULT;
}

// For the first process of a run that has no launcher.
Plan plan_from_environment(bool& has_required) {
  pass_to_children(kNoPlan);  // so that a bad config is reported once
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
  pass_to_children(plan.environment_value());
  return plan;
}

// The state folder may be one that this host does not share, and the output folder one that it
// does.
Plan inherited_plan(const std::string& text) {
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

// Registered before the handler that runs libraries' destructors, so it sees their calls too.
void at_exit(int status, void* /*data*/) {
  if (!is_own_process() || has_left) {
    return;
  }
  end_functions_at_exit();
  // The last thing that exit does comes now, so that its writes are recorded.
  if (session->is_last_to_exit) {
    fcloseall();
  }
  const HostScope scope;
  session->runtime.finish();
  note_exit(status);
  try {
    if (session->plan.finishing_pid == getpid()) {
      // An orphan has no way to stop this process.
      const bool is_stopped = session->plan.first_required(SHIM_STAGE_CALLS) != nullptr &&
                              is_present(session->plan.stop_note());
      session->end_run();
      if (is_stopped) {
        exit_as_stopped();
      }
    }
  } catch (const std::exception& error) {
    print_message("cannot finish the run", error.what());
  }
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

// With no launcher, nobody may come after the program to do it.
void tell_idle_hooks() {
  const HostScope scope;
  const Plan& plan = session->plan;
  if (plan.job_rank.empty() || plan.job_rank == "0") {
    for (const IdleHook& idle :
         find_idle_hooks(plan, session->runtime.hook_use(), Scrutiny::kAtStart)) {
      print_message("", idle.sentence);
    }
  }
}

[[gnu::constructor]] void notice_libraries();

// A program that is built with -pg has a hook of the same name, which libraries find first.
void share_load_hook() {
  static shim_any_function programs_hook = nullptr;
  const shim_any_function both = [] {
    notice_libraries();
    programs_hook();
  };
  const void* found = dlsym(RTLD_DEFAULT, "__gmon_start__");
  if (const std::vector<LoadedObject> objects = LoadedObject::all();
      objects.front().contains(found)) {
    redirect(objects.front(), {{"__gmon_start__", {both, &programs_hook}}}, objects);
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

AttachedSession begin_attached(Plan plan) {
  const bool is_first = session == nullptr;
  guard_standard_error(plan);
  begin_session(std::move(plan), false);
  share_load_hook();
  if (is_first) {
    on_exit(at_exit, nullptr);
  }
  return {std::shared_ptr<Session>(session), &session->runtime, bind_libraries, add_reported};
}

// Its children get these again, for as long as the attach lasts.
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

void start() {
  const std::string inherited = environment(kPlanVariable);
  if (!shim_is_requested() || inherited == kNoPlan || is_loaded_to_attach()) {
    return;
  }
  const std::string awaited = environment(kAwaitedVariable);
  if (!awaited.empty()) {
    if (!is_awaited_program(awaited)) {
      return;  // this is a debugger, or its shell
    }
    set_variable(kAwaitedVariable, "");
  }
  const HostScope scope;
  const std::array start_ticks{shim_read_clock(SHIM_CLOCK_COUNTER),
                               shim_read_clock(SHIM_CLOCK_MONOTONIC)};
  bool has_required = false;
  try {
    Plan plan = inherited.empty() ? plan_from_environment(has_required) : inherited_plan(inherited);
    if (plan.general.has(capture::kAttachedKey)) {
      forget_variables();
      attach_at_start(std::move(plan), begin_attached);
      return;
    }
    guard_standard_error(plan);
    enforce_required(plan);
    begin_session(std::move(plan), !awaited.empty());
    session->has_made_plan = inherited.empty();
    if (inherited.empty() && capture::take_homeless_entry != nullptr &&
        session->plan.job_rank.empty()) {
      make_passing_folder(session->plan, session->runtime.recorder().run());
    }
    on_exit(at_exit, nullptr);
    share_load_hook();
    if (session->runtime.windows().needs_keeper()) {
      session->process(format("windows:{}", getpid()).c_str());
    }
    if (session->plan.finishing_pid == getpid()) {
      keep_standard_error_at_exit(session->plan.standard_error);
    }
    charge_cost(shim_read_clock(session->runtime.recorder().clock()) -
                start_ticks.at(session->runtime.recorder().clock()));
    for (const PlannedAdapter& adapter : session->plan.adapters) {
      if (!adapter.variables.empty()) {
        offer_as_tool(adapter);
      }
    }
  } catch (const std::exception& error) {
    stop_if_required(nullptr, program_invocation_name, error.what());
    if (has_required) {
      print_message("the program is not started, as a plugin is required", error.what());
      exit_as_stopped();
    }
    print_message("the program runs unprofiled", error.what());
  }
}

[[gnu::constructor]] void notice_libraries() {
  const bool is_first = !has_started && environ != nullptr;  // libc sets it when it is ready
  if (is_first) {
    has_started = true;
    start();
  }
  if (session != nullptr && is_own_process() && !has_left) {
    bind_libraries();
    if (is_first) {
      if (session->has_made_plan) {
        tell_idle_hooks();
      }
      watch_threads();
      if (session->runtime.has_all_bytes()) {
        const HostScope scope;
        begin_kernel_bytes();
      }
    }
  }
}

// Without the calls that we have taken from it, gprof's profile would be wrong.
template <class... Arguments>
void pass_to_gprof(const char* name, Arguments... arguments) {
  if (session == nullptr || session->program_functions == nullptr) {
    reinterpret_cast<void (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
  }
}

// Before the plugins' own static destructors.
[[gnu::destructor]] void finish_plugins() {
  if (session != nullptr && !has_left) {
    end_functions_at_exit();
    session->runtime.finish();
  }
}

constexpr shim_source_host kSourceHost{
    .size = sizeof(shim_source_host),
    .add_function = add_reported,
    .enter = enter_callback,
    .exit = exit_callback,
    .wrap_table =
        [](const char* api, const shim_table_entry* entries, uint64_t count) {
          session->adapters.wrap_table(api, {entries, count});
          session->runtime.note_hook_use();
        },
    .set_recording = [](bool recording) { session->runtime.set_recording(recording); },
    .annotation = [](const char* name,
                     bool is_counter) { return &session->annotations.binding(name, is_counter); },
    .set_rank = [](int32_t rank,
                   uint32_t count) { session->runtime.recorder().set_rank(rank, count); },
    .settle_message =
        [](uint64_t provisional_id, uint64_t id) {
          session->runtime.recorder().settle_message(provisional_id, id);
        },
    .open_adapter = open_adapter,
    .named = [](const shim_function* model,
                const char* name) { return &session->named_functions.binding(*model, name); },
    .now = [] { return shim_read_clock(session->runtime.recorder().clock()); },
    .name_thread =
        [](uint32_t thread_id, const char* name) {
          const HostScope scope;
          session->runtime.recorder().define(capture::kThreadName, thread_id,
                                             {name, strnlen(name, SHIM_MAX_TEXT_BYTES)});
        },
    .warn =
        [](const char* message) {
          const HostScope scope;
          session->runtime.warn(message);
        },
    .guard_enter = hold_gate,
    .guard_leave = release_gate,
    .enter_at = enter_at,
    .exit_at = exit_at,
    .abandon_below = abandon_stack_below,
    .find_extension = [](const char* name) { return session->runtime.find_extension(name); }};

}  // namespace
}  // namespace shim

// The start-up code of every library calls this profiling hook if anyone defines it: after the
// library is relocated, and before its constructors. So we see dlopen without wrapping it.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::no_sanitize_address]] SHIM_EXPORT void __gmon_start__() {
#ifdef __SANITIZE_ADDRESS__
  __asan_init();  // the library may be the sanitizer's own
#endif
  shim::notice_libraries();
}

// A program that is built with -pg starts gprof's timer by this, before any constructor has run.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::no_sanitize_address]] SHIM_EXPORT void __monstartup(uintptr_t from,
                                                                      uintptr_t to) {
#ifdef __SANITIZE_ADDRESS__
  __asan_init();
#endif
  shim::notice_libraries();
  shim::pass_to_gprof("__monstartup", from, to);
}

// And it writes gmon.out by this.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" SHIM_EXPORT void _mcleanup() { shim::pass_to_gprof("_mcleanup"); }

extern "C" SHIM_EXPORT void shim_run_errand(shim::arch::Errand* errand) {
  const bool has_own_run = shim::session != nullptr && !shim::is_attached;
  shim::run_errand(*errand, has_own_run ? nullptr : shim::begin_attached);
}

extern "C" SHIM_EXPORT const shim_source_host* shim_attach(uint32_t abi_major) {
  if (!shim::has_started) {
    shim::notice_libraries();
  }
  return shim::session != nullptr && abi_major == SHIM_ABI_MAJOR ? &shim::kSourceHost : nullptr;
}
