#include "console/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <shim/support/blocked_signals.hpp>
#include <shim/support/libc.hpp>

namespace shim::ctl {
namespace {

constexpr std::array kStopSignals{SIGTSTP, SIGTTIN, SIGTTOU};

void unblock(int signal_number) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal_number);
  sigprocmask(SIG_UNBLOCK, &one, nullptr);
}

void enter_background(const Path& error_log) {
  setpgid(0, 0);
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  dup2(nothing, STDIN_FILENO);
  dup2(nothing, STDOUT_FILENO);
  dup2(open(error_log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600),
       STDERR_FILENO);
}

// Ours, with those that are given in place of any of the same name.
std::vector<char*> environment_with(const Strings& variables) {
  std::vector<char*> entries;
  for (char** each = environ; each != nullptr && *each != nullptr; ++each) {
    entries.push_back(*each);
  }
  for (const std::string& variable : variables) {
    const std::string start = variable.substr(0, variable.find('=') + 1);
    const auto same = std::ranges::find_if(
        entries, [&start](std::string_view entry) { return entry.starts_with(start); });
    (same != entries.end() ? *same : entries.emplace_back()) = const_cast<char*>(variable.c_str());
  }
  entries.push_back(nullptr);
  return entries;
}

// The child borrows our memory until `start` has replaced its program, so that none is copied.
template <class Start>
[[gnu::noinline]] pid_t start_borrowing(Start start) {
  const pid_t child = vfork();  // NOLINT(clang-analyzer-security.insecureAPI.vfork)
  if (child == 0) {
    _exit(start());  // NOLINT(clang-analyzer-unix.Vfork)
  }
  return child;
}

// One of ours that ran in the child would change our memory, and might leave a lock taken.
void forget_handlers() {
  for (int number = 1; number < NSIG; ++number) {
    if (struct sigaction action{}; sigaction(number, nullptr, &action) == 0 &&
                                   action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) {
      static_cast<void>(signal(number, SIG_DFL));
    }
  }
}

}  // namespace

Child::Child(const Strings& arguments, const Strings& variables, const Path& error_log) {
  std::vector<char*> pointers;
  for (const std::string& argument : arguments) {
    pointers.push_back(const_cast<char*>(argument.c_str()));
  }
  pointers.push_back(nullptr);
  sigemptyset(&watched_);
  for (const int number :
       {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGPWR, SIGXCPU}) {
    sigaddset(&watched_, number);
  }
  if (error_log.empty()) {
    sigaddset(&watched_, SIGCONT);
    for (const int number : kStopSignals) {
      sigaddset(&watched_, number);
    }
  }
  static sigset_t first_mask;
  static const sighandler_t first_child_handler =
      (sigprocmask(SIG_BLOCK, nullptr, &first_mask), signal(SIGCHLD, SIG_DFL));
  sigprocmask(SIG_BLOCK, &watched_, nullptr);

  if (error_log.empty()) {
    witness_.emplace();  // first, since the program may signal its group at once
  }

  // Not posix_spawn, which cannot leave SIGCHLD ignored or run a script that has no "#!".
  std::array<int, 2> report{};
  const std::vector<char*> entries = environment_with(variables);
  const auto start = [&] {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!error_log.empty()) {
      enter_background(error_log);
    }
    forget_handlers();
    static_cast<void>(signal(SIGCHLD, first_child_handler));
    sigprocmask(SIG_SETMASK, &first_mask, nullptr);
    execvpe(pointers[0], pointers.data(), entries.data());
    const int failure = errno;
    return write(report[1], &failure, sizeof failure) > 0 ? 127 : 126;
  };
  if (const BlockedSignals blocked;
      pipe2(report.data(), O_CLOEXEC) != 0 || (pid_ = start_borrowing(start)) < 0) {
    throw Error("cannot start a process: {}", std::strerror(errno));
  }
  close(report[1]);
  if (read(report[0], &start_error_, sizeof start_error_) > 0) {
    waitpid(pid_, nullptr, 0);
  }
  close(report[0]);
}

void Child::close_inherited_descriptors() const {
  const int kept = std::max(witness_->descriptor(), STDERR_FILENO);
  for (int descriptor = STDERR_FILENO + 1; descriptor < kept; ++descriptor) {
    close(descriptor);
  }
  libc::closefrom(kept + 1);
}

void Child::pass_on(const siginfo_t& signal_info) const {
  const int number = signal_info.si_signo;
  if (number == SIGCHLD || signal_info.si_pid == witness_->pid() ||
      (witness_->has_received(number) && getpgid(pid_) == getpgrp())) {
    return;
  }
  // A SIGCONT has taken the stop back, also from the witness.
  sigset_t pending;
  sigpending(&pending);
  if (std::ranges::count(kStopSignals, number) == 0 || sigismember(&pending, SIGCONT) == 0) {
    kill(pid_, number);
  }
}

void Child::stop_too(int signal_number) const {
  witness_->wake_us_with(pid_);
  static_cast<void>(signal(signal_number, SIG_DFL));
  static_cast<void>(raise(signal_number));
  unblock(signal_number);
  sigprocmask(SIG_BLOCK, &watched_, nullptr);
  witness_->wake_us_with(0);
}

int Child::wait(const std::function<std::chrono::nanoseconds()>& look,
                std::chrono::nanoseconds latest_first_look) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  Clock::time_point due =
      Clock::now() + std::min<std::chrono::nanoseconds>(50ms, latest_first_look);
  int status = 0;
  for (pid_t changed = 0; (changed = wait4(pid_, &status, WNOHANG | WUNTRACED, &usage_)) >= 0;) {
    if (changed != 0 && !WIFSTOPPED(status)) {
      break;
    }
    if (changed != 0) {
      stop_too(WSTOPSIG(status));
    }
    if (Clock::now() >= due) {
      due = Clock::now() + (look != nullptr ? look() : 1h);
    }
    const auto left = std::max<std::chrono::nanoseconds>(due - Clock::now(), 0ns);
    const timespec patience{left / 1s, (left % 1s).count()};
    if (siginfo_t signal_info{}; sigtimedwait(&watched_, &signal_info, &patience) > 0) {
      pass_on(signal_info);
    }
  }
  if (witness_) {
    witness_->dismiss();
  }
  // From here on a further Ctrl-C stops us, but not the one that stopped the child.
  const timespec at_once{};
  while (sigtimedwait(&watched_, nullptr, &at_once) > 0) {
  }
  unblock(SIGINT);
  std::ranges::for_each(kStopSignals, unblock);
  return status;
}

std::optional<int> Child::wait_or_kill(int seconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  const timespec tick{0, 100'000'000};
  int status = 0;
  while (waitpid(pid_, &status, WNOHANG) == 0) {
    const int number = sigtimedwait(&watched_, nullptr, &tick);
    const bool is_interrupted = number > 0 && number != SIGCHLD;
    if (is_interrupted || std::chrono::steady_clock::now() > deadline) {
      kill(-pid_, SIGKILL);
      waitpid(pid_, nullptr, 0);
      if (is_interrupted) {
        throw std::runtime_error("interrupted");
      }
      return std::nullopt;
    }
  }
  return status;
}

std::string describe_ending(int wait_status) {
  if (WIFEXITED(wait_status)) {
    return format("exited with status {}", WEXITSTATUS(wait_status));
  }
  const char* name = libc::signal_name(WTERMSIG(wait_status));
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
