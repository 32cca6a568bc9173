// libshim.so's life in a process: how it starts, notices libraries, and ends.
//
// It starts before its own static constructors have run, so it must have none.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <shim/arch/cpu.hpp>
#include <shim/support/libc.hpp>

#include "base/environment.hpp"
#include "capture/format/attachment.hpp"
#include "loader/preload.hpp"
#include "loader/program_names.hpp"
#include "loader/tool_variables.hpp"
#include "runtime/dispatch/attachment.hpp"
#include "runtime/dispatch/cost.hpp"
#include "runtime/dispatch/endings.hpp"
#include "runtime/dispatch/finisher.hpp"
#include "runtime/dispatch/function_hooks.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/kernel_bytes.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/passing_folder.hpp"
#include "runtime/dispatch/required.hpp"
#include "runtime/dispatch/thread_watch.hpp"
#include "runtime/session/plans.hpp"
#include "runtime/session/session.hpp"
#include "runtime/session/source_host.hpp"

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

bool has_started = false;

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

// A session takes about this much of the heap. One call gets its pages in half the time of faults.
void touch_heap() {
  constexpr size_t kBytes = 100 << 10;
  auto* block = static_cast<char*>(std::malloc(kBytes + arch::kPageBytes));
  if (block != nullptr) {
    const size_t gap = -reinterpret_cast<uintptr_t>(block) % arch::kPageBytes;
    madvise(block + gap, kBytes, libc::kPopulateWrite);
  }
  std::free(block);
}

void start() {
  const std::string_view inherited = inherited_text();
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
  touch_heap();
  bool has_required = false;
  try {
    Plan plan = inherited.empty() ? make_first_plan(has_required) : inherited_plan(inherited);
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
        tell_idle_hooks(session->plan, session->runtime.hook_use());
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
  return shim::session != nullptr && abi_major == SHIM_ABI_MAJOR ? &shim::source_host() : nullptr;
}
