#include "runtime/dispatch/endings.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <atomic>
#include <cstring>
#include <shim/support/libc.hpp>

#include "base/environment.hpp"
#include "capture/format/attachment.hpp"
#include "runtime/dispatch/confinement.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/kernel_bytes.hpp"
#include "runtime/dispatch/left_frames.hpp"
#include "runtime/dispatch/onlooker.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/passing_folder.hpp"
#include "runtime/dispatch/runtime.hpp"
#include "runtime/recorder/usage.hpp"

namespace shim {
namespace {

const Plan* ending_plan = nullptr;

using Number = FixedText<24>;

std::atomic<bool> may_have_filter = false;

struct Collector {
  void (*collect)(void*);
  void* data;
  const Collector* next;
};

std::atomic<const Collector*> collectors = nullptr;

void collect_held_events() {
  const Collector* collector = collectors;
  if (collector != nullptr && !may_have_filter && is_own_process()) {
    const HostScope scope;
    for (; collector != nullptr; collector = collector->next) {
      collector->collect(collector->data);
    }
  }
}

void note_end(std::string_view ending) {
  Runtime& runtime = Runtime::get();
  hold_onlooker(true);
  runtime.windows().end();
  if (runtime.has_all_bytes()) {
    record_kernel_bytes(runtime.recorder());
  }
  if (!may_have_filter && runtime.recorder().is_wanted()) {
    runtime.recorder().note_program(ending);
  }
  runtime.recorder().mark_exit();
}

shim_any_function real_prctl = nullptr;

// Without privileges, every way to install a filter or Landlock's rules begins with
// PR_SET_NO_NEW_PRIVS.
int watched_prctl(int option, uintptr_t second, uintptr_t third, uintptr_t fourth,
                  uintptr_t fifth) {
  if ((option == PR_SET_NO_NEW_PRIVS || option == PR_SET_SECCOMP) && !may_have_filter &&
      is_own_process()) {
    prepare_for_confinement();
    may_have_filter = true;
    Runtime::get().build_deferred();  // which takes system calls
    dismiss_onlooker();               // the filter may be for all threads
  }
  return reinterpret_cast<decltype(&watched_prctl)>(real_prctl)(option, second, third, fourth,
                                                                fifth);
}

template <int Index>
Redirect watch_exit() {
  using Exit = void (*)(int);
  static shim_any_function real = nullptr;
  const Exit watched = [](int status) {
    collect_held_events();
    note_exit(status);
    if (!may_have_filter) {  // it takes system calls
      forget_frames();
    }
    reinterpret_cast<Exit>(real)(status);
  };
  return redirect_to(watched, real);
}

// It could not tell of its own end. `usage` may be null.
void note_signal_of_child(pid_t child, int number, const rusage* usage) {
  // Others, such as SIGPIPE and SIGTERM, end healthy children every day.
  constexpr std::array kCrashes{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGSYS, SIGTRAP};
  const bool is_crash = std::ranges::count(kCrashes, number) != 0;
  if (current.gate > kGateOpen || (may_have_filter && !is_crash)) {
    return;
  }
  const HostScope scope;
  const capture::RunFiles& run = Runtime::get().recorder().run();
  const char* name = libc::signal_name(number);
  if (is_crash) {
    run.note({capture::kCrashEntry, Number(child), name});
  }
  if (!may_have_filter && run.is_there()) {
    using Ending = FixedText<40>;
    run.note_program(capture::kReapedEntry, capture::figures_of_reaped(child, usage),
                     name != nullptr ? Ending("was killed by SIG", name)
                                     : Ending("was killed by signal ", number));
  }
}

struct {
  shim_any_function wait, waitpid, wait3, wait4, waitid;
} real_waits;

pid_t watched_wait4(pid_t pid, int* status, int flags, rusage* usage) {
  int own_status = 0;
  rusage own_usage{};
  status = status != nullptr ? status : &own_status;
  usage = usage != nullptr ? usage : &own_usage;
  const pid_t child =
      reinterpret_cast<decltype(&watched_wait4)>(real_waits.wait4)(pid, status, flags, usage);
  if (child > 0 && WIFSIGNALED(*status)) {
    note_signal_of_child(child, WTERMSIG(*status), usage);
  }
  return child;
}

// In libc too, these three are that one.
pid_t watched_wait(int* status) { return watched_wait4(-1, status, 0, nullptr); }

pid_t watched_waitpid(pid_t pid, int* status, int flags) {
  return watched_wait4(pid, status, flags, nullptr);
}

pid_t watched_wait3(int* status, int flags, rusage* usage) {
  return watched_wait4(-1, status, flags, usage);
}

int watched_waitid(idtype_t type, id_t id, siginfo_t* info, int flags) {
  const int result =
      reinterpret_cast<decltype(&watched_waitid)>(real_waits.waitid)(type, id, info, flags);
  if (result == 0 && info != nullptr && info->si_pid != 0 && (flags & WNOWAIT) == 0 &&
      (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)) {
    note_signal_of_child(info->si_pid, info->si_status, nullptr);
  }
  return result;
}

}  // namespace

Redirects ending_redirects(const Plan& plan) {
  ending_plan = &plan;
  return {{"_exit", watch_exit<0>()},
          {"_Exit", watch_exit<1>()},
          {"quick_exit", in_both_versions<watch_exit<2>, watch_exit<3>>()},
          {"prctl", redirect_to(watched_prctl, real_prctl)},
          {"wait", redirect_to(watched_wait, real_waits.wait)},
          {"waitpid", redirect_to(watched_waitpid, real_waits.waitpid)},
          {"wait3", redirect_to(watched_wait3, real_waits.wait3)},
          {"wait4", redirect_to(watched_wait4, real_waits.wait4)},
          {"waitid", redirect_to(watched_waitid, real_waits.waitid)}};
}

bool may_have_seccomp_filter() { return may_have_filter; }

void add_collector(void (*collect)(void*), void* data) {
  const HostScope scope;
  auto* added = new Collector{collect, data, collectors};
  while (!collectors.compare_exchange_weak(added->next, added)) {
  }
}

void note_exit(int status) {
  if (may_have_filter || !is_own_process()) {
    return;
  }
  const HostScope scope;
  const FixedText<32> ending("exited with status ", status & 0xFF);
  note_end(ending);
  if (ending_plan->finishing_pid != getpid()) {
    return;
  }
  const capture::RunFiles& run = Runtime::get().recorder().run();
  if (capture::take_homeless_entry != nullptr && ending_plan->job_rank.empty()) {
    leave_passing_folder(*ending_plan, run);
  }
  if (run.is_there()) {
    run.note({capture::kExitEntry, Number(getpid()), Number(now_unix_ns()), ending});
  }
}

void note_detach() { note_end(capture::kLeftRunning); }

void note_exec() {
  collect_held_events();
  if (is_own_process()) {
    const HostScope scope;
    note_end(capture::kReplaced);
  }
}

void note_failed_exec() {
  if (is_own_process()) {
    Runtime::get().recorder().mark_exit(false);
    hold_onlooker(false);
  }
}

}  // namespace shim
