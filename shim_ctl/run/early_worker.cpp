#include "run/early_worker.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <ctime>
#include <mutex>
#include <shim/support/blocked_signals.hpp>
#include <shim/support/libc.hpp>
#include <thread>

#include "base/raw_bytes.hpp"
#include "base/raw_file.hpp"
#include "process/early_pass.hpp"

namespace shim::ctl {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

constexpr int kWorkersSocket = STDERR_FILENO + 1;

// The launcher must learn of it at once, and a process cannot end until its idle thread gets a
// turn.
[[noreturn]] void leave() {
  shutdown(kWorkersSocket, SHUT_RDWR);
  _exit(0);
}

struct ProgramEnd {
  int64_t pid;
  int64_t unix_ns;
};

bool receive_all(int socket, void* into, size_t bytes) {
  for (auto* next = static_cast<char*>(into); bytes != 0;) {
    const ssize_t count = TEMP_FAILURE_RETRY(recv(socket, next, bytes, 0));
    if (count <= 0) {
      return false;
    }
    next += count;
    bytes -= static_cast<size_t>(count);
  }
  return true;
}

void send_all(int socket, std::string_view bytes) {
  for (ssize_t count = 0;
       !bytes.empty() &&
       (count = TEMP_FAILURE_RETRY(send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL))) > 0;) {
    bytes.remove_prefix(static_cast<size_t>(count));
  }
}

nanoseconds used_cpu_time() { return std::chrono::microseconds(std::clock()); }

// The program has the first claim to memory too.
bool has_taken_too_much() {
  constexpr long kMostKib = 256 << 10;
  rusage usage{};
  return getrusage(RUSAGE_SELF, &usage) != 0 || usage.ru_maxrss > kMostKib;
}

// Runs the pass on a thread of idle priority. No thread can leave that again, so the main one does
// what remains at the end.
class IdleReader {
 public:
  IdleReader(EarlyPass& pass, bool is_eager) : pass_(pass), is_eager_(is_eager) {
    std::thread([this] { work(); }).detach();
  }

  // False if the thread is kept from ending its step for longer than its work is worth.
  bool take_over() {
    is_wanted_ = false;
    return turn_.try_lock_for(is_eager_ ? 1h : 2ms + used_cpu_time() / 8);
  }

 private:
  void work() {
    const sched_param none{};
    if (!is_eager_ && sched_setscheduler(0, SCHED_IDLE, &none) != 0) {
      leave();
    }
    wait_for_turn(0ns);
    try {
      const auto pause = [this] { rest(0ns); };
      for (nanoseconds quiet{};;) {
        const nanoseconds before = used_cpu_time();
        pass_.look(pause);
        const nanoseconds looking = used_cpu_time() - before;
        quiet = pass_.read(pause) ? 0ns : quiet;
        // Looking takes a small share of one core, and less still while nothing comes.
        const nanoseconds time =
            std::max(8 * looking, std::clamp<nanoseconds>(quiet / 16, 2ms, 1s));
        rest(time);
        quiet += time;
      }
    } catch (const std::exception&) {
      leave();
    }
  }

  void rest(nanoseconds time) {
    if (has_taken_too_much()) {
      leave();
    }
    turn_.unlock();
    wait_for_turn(time);
  }

  void wait_for_turn(nanoseconds time) {
    std::this_thread::sleep_for(time);
    for (nanoseconds wait = 1ms; !is_wanted_ || !(is_eager_ || is_core_free());
         wait = std::min<nanoseconds>(2 * wait, 100ms)) {
      std::this_thread::sleep_for(wait);
    }
    turn_.lock();
  }

  // The idle priority yields only within our own session or control group.
  bool is_core_free() const {
    std::array<char, 128> buffer{};
    const std::string_view text = load_.read(buffer);  // as in "0.20 0.18 0.12 2/80 11206"
    const size_t slash = text.find('/');
    return slash == std::string_view::npos ||
           std::strtol(buffer.data() + text.rfind(' ', slash), nullptr, 10) <= cores_;
  }

  EarlyPass& pass_;
  bool is_eager_;
  RawFile load_{"/proc/loadavg", O_RDONLY};
  long cores_ = sysconf(_SC_NPROCESSORS_ONLN);
  std::atomic<bool> is_wanted_ = true;
  std::timed_mutex turn_;  // held during each step
};

// It keeps nothing open that anybody could wait for, and takes no signal but the launcher's kill.
void step_aside(int socket) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "shim-summary");
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  static_cast<void>(!write(RawFile("/proc/self/oom_score_adj", O_WRONLY).number(), "1000", 4));
  dup2(socket, kWorkersSocket);
  libc::closefrom(kWorkersSocket + 1);
  const int nothing = open("/dev/null", O_RDWR);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    dup2(nothing, standard);
  }
}

[[noreturn]] void serve(EarlyPass& pass, bool is_eager) {
  IdleReader reader(pass, is_eager);
  std::string parts;
  try {
    if (ProgramEnd end{}; receive_all(kWorkersSocket, &end, sizeof end) && reader.take_over()) {
      parts = pass.finish(end.pid, end.unix_ns, is_eager);
    }
  } catch (const std::exception&) {
    // Then there are none.
  }
  send_all(kWorkersSocket, bytes_of(parts.size()));
  send_all(kWorkersSocket, parts);
  leave();
}

}  // namespace

EarlyWorker::EarlyWorker(const Plan& plan, const capture::PinnedClock& clock, bool is_eager) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return;
  }
  const BlockedSignals blocked;
  pid_ = fork();
  if (pid_ == 0) {
    step_aside(ends[1]);
    try {
      EarlyPass::open(plan, clock, [&](EarlyPass& pass) { serve(pass, is_eager); });
    } catch (const std::exception&) {
      // The usual pass will meet the same, and tell.
    }
    leave();
  }
  close(ends[1]);
  socket_ = ends[0];
}

// Nobody waits for an idle thread to get the turn in which it ends.
EarlyWorker::~EarlyWorker() {
  close(socket_);
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, WNOHANG);
  }
}

std::string EarlyWorker::finish(int64_t program_pid, int64_t ended_unix_ns) const {
  send_all(socket_, bytes_of(ProgramEnd{program_pid, ended_unix_ns}));
  size_t size = 0;
  std::string parts(receive_all(socket_, &size, sizeof size) ? size : 0, 0);
  return receive_all(socket_, parts.data(), parts.size()) ? parts : "";
}

}  // namespace shim::ctl
