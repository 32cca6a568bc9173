#include "console/group_witness.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <shim/support/libc.hpp>
#include <utility>

#include "base/proc.hpp"

namespace shim::ctl {
namespace {

bool take_pending(int signal_number, timespec patience) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal_number);
  return sigtimedwait(&one, nullptr, &patience) == signal_number;
}

[[noreturn]] void answer_questions(int socket, pid_t asker) {
  prctl(PR_SET_NAME, "shim-witness");  // out of the way of "pkill shim_ctl"
  dup2(socket, 0);
  libc::closefrom(1);
  // timeout(1) signals its child first, and the group a moment later.
  constexpr timespec kPatience{0, 50'000'000};
  // A question is a signal's number, or a process id with a minus, or 0.
  for (int number = 0; read(0, &number, sizeof number) > 0;) {
    if (number <= 0) {
      constexpr int kPeriodMs = 50;
      for (pollfd next{0, POLLIN, 0}; number != 0 && poll(&next, 1, kPeriodMs) <= 0;) {
        if (const char state = state_of_process(-number); state != 'T' && state != 't') {
          kill(asker, SIGCONT);
        }
      }
      continue;
    }
    const bool answer = take_pending(number, kPatience);
    send(0, &answer, sizeof answer, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

GroupWitness::GroupWitness() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return;
  }
  const pid_t asker = getpid();
  pid_ = fork();
  if (pid_ == 0) {
    answer_questions(ends[1], asker);
  }
  close(ends[1]);
  // Not where a standard stream belongs, should one of those be closed.
  socket_ = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(ends[0]);
}

void GroupWitness::dismiss() {
  close(std::exchange(socket_, -1));
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
  }
}

GroupWitness::~GroupWitness() {
  dismiss();
  if (pid_ > 0) {
    waitpid(pid_, nullptr, 0);
  }
}

void GroupWitness::wake_us_with(pid_t other) const {
  const int question = -other;
  send(socket_, &question, sizeof question, MSG_NOSIGNAL);
}

bool GroupWitness::has_received(int signal_number) const {
  bool answer = false;
  if (send(socket_, &signal_number, sizeof signal_number, MSG_NOSIGNAL) > 0 &&
      read(socket_, &answer, sizeof answer) > 0 && answer) {
    take_pending(signal_number, {});
  }
  return answer;
}

}  // namespace shim::ctl
