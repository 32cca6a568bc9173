#include "runtime/dispatch/endings.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <atomic>
#include <cstring>

#include "base/environment.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/invoke.hpp"
#include "runtime/dispatch/kernel_bytes.hpp"
#include "runtime/dispatch/runtime.hpp"

namespace shim {
namespace {

const Plan* ending_plan = nullptr;

using Number = FixedText<24>;

void note_end() {
  Runtime& runtime = Runtime::get();
  if (runtime.has_all_bytes()) {
    record_kernel_bytes(runtime.recorder());
  }
  runtime.recorder().mark_exit();
}

std::atomic<bool> may_have_filter = false;
shim_any_function real_prctl = nullptr;

// Without privileges, every way to install a filter begins with PR_SET_NO_NEW_PRIVS.
int watched_prctl(int option, uintptr_t second, uintptr_t third, uintptr_t fourth,
                  uintptr_t fifth) {
  if ((option == PR_SET_NO_NEW_PRIVS || option == PR_SET_SECCOMP) && !may_have_filter &&
      is_own_process()) {
    may_have_filter = true;
  }
  return reinterpret_cast<decltype(&watched_prctl)>(real_prctl)(option, second, third, fourth,
                                                                fifth);
}

template <int Index>
Redirect watch_exit() {
  using Exit = void (*)(int);
  static shim_any_function real = nullptr;
  const Exit watched = [](int status) {
    note_exit(status);
    reinterpret_cast<Exit>(real)(status);
  };
  return redirect_to(watched, real);
}

// Others, such as SIGPIPE and SIGTERM, end healthy children every day.
void note_signal_of_child(pid_t child, int number) {
  constexpr std::array kCrashes{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGSYS, SIGTRAP};
  if (std::ranges::count(kCrashes, number) != 0 && current.gate <= kGateOpen) {
    const HostScope scope;
    Runtime::get().recorder().run().note(
        {capture::kCrashEntry, Number(child), sigabbrev_np(number)});
  }
}

// `wait` takes the place for the status.
template <class Wait>
pid_t watch_wait(int* status, Wait wait) {
  int own = 0;
  int* place = status != nullptr ? status : &own;
  const pid_t child = wait(place);
  if (child > 0 && WIFSIGNALED(*place)) {
    note_signal_of_child(child, WTERMSIG(*place));
  }
  return child;
}

struct {
  shim_any_function wait, waitpid, wait3, wait4, waitid;
} real_waits;

pid_t watched_wait(int* status) {
  return watch_wait(status, reinterpret_cast<decltype(&watched_wait)>(real_waits.wait));
}

pid_t watched_waitpid(pid_t pid, int* status, int flags) {
  return watch_wait(status, [=](int* place) {
    return reinterpret_cast<decltype(&watched_waitpid)>(real_waits.waitpid)(pid, place, flags);
  });
}

pid_t watched_wait3(int* status, int flags, rusage* usage) {
  return watch_wait(status, [=](int* place) {
    return reinterpret_cast<decltype(&watched_wait3)>(real_waits.wait3)(place, flags, usage);
  });
}

pid_t watched_wait4(pid_t pid, int* status, int flags, rusage* usage) {
  return watch_wait(status, [=](int* place) {
    return reinterpret_cast<decltype(&watched_wait4)>(real_waits.wait4)(pid, place, flags, usage);
  });
}

int watched_waitid(idtype_t type, id_t id, siginfo_t* info, int flags) {
  const int result =
      reinterpret_cast<decltype(&watched_waitid)>(real_waits.waitid)(type, id, info, flags);
  if (result == 0 && info != nullptr && info->si_pid != 0 && (flags & WNOWAIT) == 0 &&
      (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)) {
    note_signal_of_child(info->si_pid, info->si_status);
  }
  return result;
}

}  // namespace

Redirects ending_redirects(const Plan& plan) {
  ending_plan = &plan;
  return {{"_exit", watch_exit<0>()},
          {"_Exit", watch_exit<1>()},
          {"quick_exit", watch_exit<2>()},
          {"prctl", redirect_to(watched_prctl, real_prctl)},
          {"wait", redirect_to(watched_wait, real_waits.wait)},
          {"waitpid", redirect_to(watched_waitpid, real_waits.waitpid)},
          {"wait3", redirect_to(watched_wait3, real_waits.wait3)},
          {"wait4", redirect_to(watched_wait4, real_waits.wait4)},
          {"waitid", redirect_to(watched_waitid, real_waits.waitid)}};
}

bool may_have_seccomp_filter() { return may_have_filter; }

void note_exit(int status) {
  if (may_have_filter || !is_own_process()) {
    return;
  }
  const HostScope scope;
  note_end();
  if (const capture::RunFiles& run = Runtime::get().recorder().run();
      ending_plan->finishing_pid == getpid() && run.is_there()) {
    run.note({capture::kExitEntry, Number(getpid()), Number(now_unix_ns()),
              FixedText<32>("exited with status ", status & 0xFF)});
  }
}

void note_exec() {
  if (is_own_process()) {
    const HostScope scope;
    note_end();
  }
}

void note_failed_exec() {
  if (is_own_process()) {
    Runtime::get().recorder().mark_exit(false);
  }
}

}  // namespace shim
