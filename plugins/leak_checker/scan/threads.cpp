#include "scan/threads.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <shim/support/libc.hpp>

namespace leak_checker {
namespace {

constexpr unsigned kMostSecondsToStop = 10;

bool spares_transfers = false;

// Threads cannot trace each other, so this lives in a child.
class Tracer {
 public:
  Tracer(pid_t process, pid_t caller) : process_(process) { seen_.push_back({caller, 0, false}); }
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer() {
    for (const Tracee& tracee : seen_) {
      if (tracee.is_stopped) {
        ptrace(PTRACE_DETACH, tracee.id, nullptr, tracee.signal);
      }
    }
  }

  // Until none is new, since those that still run may start more.
  bool stop_all(MappedArray<ThreadState>& states) {
    for (size_t known = 0; known != seen_.size();) {
      known = seen_.size();
      if (!list_threads()) {
        return false;
      }
      const std::span<Tracee> found = std::span(seen_).subspan(known);
      // All first, since a writer's reader may be among them.
      if (std::ranges::any_of(found, [this](const Tracee& each) { return must_spare(each.id); })) {
        return false;
      }
      for (Tracee& tracee : found) {
        if (must_spare(tracee.id)) {
          return false;
        }
        if (stop(tracee)) {
          states.push_back(take_state(tracee.id));
        } else if (is_alive(tracee.id)) {
          return false;
        }
      }
    }
    return true;
  }

  bool has_spared() const { return has_spared_; }

 private:
  struct Tracee {
    pid_t id;
    long signal;  // that it was about to take
    bool is_stopped;
  };

  using PathBuffer = std::array<char, 64>;

  bool list_threads() {
    PathBuffer path;
    static_cast<void>(snprintf(path.data(), path.size(), "/proc/%d/task", process_));
    const int folder = open(path.data(), O_RDONLY);
    const bool is_listed = shim::libc::for_each_number_in(folder, [this](pid_t id) {
      if (std::ranges::count(seen_, id, &Tracee::id) == 0) {
        seen_.push_back({id, 0, false});
      }
    });
    close(folder);
    return is_listed;
  }

  // One that has ended may still be listed, but has no program.
  bool is_alive(pid_t id) const {
    PathBuffer path;
    static_cast<void>(snprintf(path.data(), path.size(), "/proc/%d/task/%d/exe", process_, id));
    char letter = 0;
    return readlink(path.data(), &letter, 1) >= 0 || errno != ENOENT;
  }

  // Whether it waits in a call that returns after a stop with what it has moved so far.
  bool must_spare(pid_t id) {
    if (!spares_transfers) {
      return false;
    }
    PathBuffer path;
    static_cast<void>(snprintf(path.data(), path.size(), "/proc/%d/task/%d/syscall", process_, id));
    std::array<char, 256> text{};
    const int file = open(path.data(), O_RDONLY);
    static_cast<void>(!read(file, text.data(), text.size() - 1));
    close(file);
    std::array<uint64_t, 5> words{};  // its number and first arguments
    char* next = text.data();
    for (uint64_t& word : words) {
      word = strtoull(next, &next, 0);
    }
    const uint64_t call = words[0];
    has_spared_ = call == SYS_write || call == SYS_writev || call == SYS_sendto ||
                  call == SYS_sendmsg || (call == SYS_recvfrom && (words[4] & MSG_WAITALL) != 0) ||
                  (call == SYS_recvmsg && (words[3] & MSG_WAITALL) != 0);
    return has_spared_;
  }

  static bool stop(Tracee& tracee) {
    int status = 0;
    tracee.is_stopped = ptrace(PTRACE_SEIZE, tracee.id, nullptr, PTRACE_O_TRACEEXIT) == 0 &&
                        ptrace(PTRACE_INTERRUPT, tracee.id, nullptr, nullptr) == 0 &&
                        waitpid(tracee.id, &status, __WALL) == tracee.id && WIFSTOPPED(status);
    tracee.signal = status >> 16 == 0 ? WSTOPSIG(status) : 0;
    return tracee.is_stopped;
  }

  static ThreadState take_state(pid_t id) {
    const ThreadState state = shim::arch::read_stopped_thread(id);
    shim::arch::repeat_interrupted_call(id);
    return state;
  }

  pid_t process_;
  MappedArray<Tracee> seen_;
  bool has_spared_ = false;
};

struct Job {
  const ThreadState& caller;
  const StoppedWork& work;
  Range stack;
  pid_t process = getpid();
  pid_t caller_id = shim::libc::gettid();
  shim_leaks_outcome outcome = SHIM_LEAKS_THREADS_NOT_STOPPED;
};

// The signal ends the child alone, and the kernel then lets the threads go.
void limit_time(unsigned seconds) {
  sigset_t alarms;
  sigemptyset(&alarms);
  sigaddset(&alarms, SIGALRM);
  static_cast<void>(signal(SIGALRM, SIG_DFL));
  pthread_sigmask(SIG_UNBLOCK, &alarms, nullptr);
  alarm(seconds);
}

// False if a later try may do better.
bool try_job(Job& job) {
  MappedArray<ThreadState> threads;
  threads.push_back(job.caller);
  Tracer tracer(job.process, job.caller_id);
  if (!tracer.stop_all(threads)) {
    return !tracer.has_spared();
  }
  alarm(0);
  job.outcome = SHIM_LEAKS_MEMORY_NOT_READ;
  if (job.work({threads, job.stack})) {
    job.outcome = SHIM_LEAKS_CHECKED;
  }
  return true;
}

int run_child(void* data) {
  Job& job = *static_cast<Job*>(data);
  close(STDIN_FILENO);  // its own copy, since the program may have leaked every other number
  try {
    constexpr int kMostTries = 100;
    limit_time(kMostSecondsToStop);
    for (int tries = 1; !try_job(job) && tries < kMostTries; ++tries) {
      timespec pause{0, 10'000'000};
      syscall(SYS_nanosleep, &pause, nullptr);
    }
  } catch (const std::bad_alloc&) {
    job.outcome = SHIM_LEAKS_MEMORY_NOT_READ;
  }
  return 0;
}

}  // namespace

ThreadState state_before_exit(const void* exit_function, const void* marker) {
  struct Search {
    uintptr_t exit_function;
    uintptr_t marker;
    ThreadState state;
    bool is_at_caller = false;
  } search{reinterpret_cast<uintptr_t>(exit_function), reinterpret_cast<uintptr_t>(marker), {}};
  const auto visit = [](_Unwind_Context* frame, void* data) {
    auto& [exit_start, marked, state, is_at_caller] = *static_cast<Search*>(data);
    const uintptr_t stack_pointer = _Unwind_GetCFA(frame);
    const bool is_wanted = is_at_caller || (marked != 0 && stack_pointer > marked);
    if (is_wanted || state.stack_pointer == 0) {  // the first frame serves if there is no other
      state.stack_pointer = stack_pointer;
      std::ranges::transform(shim::arch::kCalleeSavedRegisters, state.registers.begin(),
                             [frame](int number) { return _Unwind_GetGR(frame, number); });
    }
    is_at_caller = _Unwind_GetRegionStart(frame) == exit_start;
    return is_wanted ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &search);
  search.state.control_block = reinterpret_cast<uintptr_t>(__builtin_thread_pointer());
  return search.state;
}

void spare_blocked_transfers() { spares_transfers = true; }

shim_leaks_outcome with_threads_stopped(const ThreadState& caller, const StoppedWork& work) {
  const shim::BlockedSignals blocked;
  const MappedArray<char> stack(size_t{256} << 10);
  Job job{caller,
          work,
          {reinterpret_cast<uintptr_t>(stack.begin()), reinterpret_cast<uintptr_t>(stack.end())}};
  prctl(PR_SET_PTRACER, job.process);  // Yama then allows the process's children
  // With no exit signal, the program's wait does not see the child.
  const pid_t child = clone(run_child, stack.end(), CLONE_VM | CLONE_VFORK | CLONE_UNTRACED, &job);
  if (child > 0) {
    waitpid(child, nullptr, static_cast<int>(__WCLONE));
  }
  return job.outcome;
}

}  // namespace leak_checker
