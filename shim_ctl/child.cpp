#include "child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace shim::ctl {
namespace {

void unblock(int signal_number) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal_number);
  sigprocmask(SIG_UNBLOCK, &one, nullptr);
}

}  // namespace

Child::Child(const Strings& arguments, const Strings& variables) {
  std::vector<char*> pointers;
  for (const std::string& argument : arguments) {
    pointers.push_back(const_cast<char*>(argument.c_str()));
  }
  pointers.push_back(nullptr);
  sigemptyset(&watched_);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
    sigaddset(&watched_, number);
  }
  static sigset_t first_mask;
  static const sighandler_t first_child_handler =
      (sigprocmask(SIG_BLOCK, nullptr, &first_mask), signal(SIGCHLD, SIG_DFL));
  sigprocmask(SIG_BLOCK, &watched_, nullptr);

  // Not posix_spawn, which cannot leave SIGCHLD ignored or run a script that has no "#!".
  std::array<int, 2> report{};
  if (pipe2(report.data(), O_CLOEXEC) != 0 || (pid_ = fork()) < 0) {
    throw Error("cannot start a process: {}", std::strerror(errno));
  }
  if (pid_ == 0) {
    static_cast<void>(signal(SIGCHLD, first_child_handler));
    sigprocmask(SIG_SETMASK, &first_mask, nullptr);
    for (const std::string& variable : variables) {
      putenv(const_cast<char*>(variable.c_str()));
    }
    execvp(pointers[0], pointers.data());
    const int failure = errno;
    _exit(write(report[1], &failure, sizeof failure) > 0 ? 127 : 126);
  }
  close(report[1]);
  if (read(report[0], &start_error_, sizeof start_error_) > 0) {
    waitpid(pid_, nullptr, 0);
  }
  close(report[0]);
}

int Child::wait() {
  int status = 0;
  while (waitpid(pid_, &status, WNOHANG) == 0) {
    siginfo_t signal{};
    // What the terminal sends, the child has had as well.
    if (sigwaitinfo(&watched_, &signal) > 0 && signal.si_signo != SIGCHLD &&
        signal.si_code != SI_KERNEL && signal.si_pid != pid_) {
      kill(pid_, signal.si_signo);
    }
  }
  // From here on a further Ctrl-C stops us, but not the one that stopped the child.
  const timespec at_once{};
  while (sigtimedwait(&watched_, nullptr, &at_once) > 0) {
  }
  unblock(SIGINT);
  return status;
}

std::string describe_ending(int wait_status) {
  if (WIFEXITED(wait_status)) {
    return format("exited with status {}", WEXITSTATUS(wait_status));
  }
  const char* name = sigabbrev_np(WTERMSIG(wait_status));
  return name != nullptr ? format("was killed by SIG{}", name)
                         : format("was killed by signal {}", WTERMSIG(wait_status));
}

int end_like(int wait_status) {
  if (WIFEXITED(wait_status)) {
    return WEXITSTATUS(wait_status);
  }
  const int number = WTERMSIG(wait_status);
  prctl(PR_SET_DUMPABLE, 0);  // our core would overwrite the program's
  static_cast<void>(signal(number, SIG_DFL));
  unblock(number);
  static_cast<void>(raise(number));
  return 128 + number;
}

}  // namespace shim::ctl
