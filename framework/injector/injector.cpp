#include "injector/injector.hpp"

#include <dlfcn.h>
#include <sys/file.h>
#include <sys/mman.h>

#include <cstring>
#include <set>
#include <shim/arch/cpu.hpp>
#include <sstream>
#include <thread>

#include "base/proc.hpp"
#include "base/raw_bytes.hpp"
#include "injector/code_map.hpp"
#include "injector/held_thread.hpp"

namespace shim::injector {
namespace {

using Steady = std::chrono::steady_clock;

constexpr std::chrono::seconds kLongestSearch{10};
constexpr std::chrono::seconds kLongestErrand{120};
constexpr std::chrono::microseconds kPause{500};

// The process keeps this memory for later errands: the code, a guard, the stack and the errand.
constexpr size_t kErrandOffset = 2 * arch::kPageBytes + (1 << 20);
constexpr size_t kRoomBytes = kErrandOffset + sizeof(arch::Errand);

struct Candidate {
  Repose repose;
  bool is_first;  // signals for the whole process are weighed by its state
  pid_t id;
  std::string state;

  auto operator<=>(const Candidate&) const = default;
};

// Looking does not disturb them.
std::vector<Candidate> candidates_in(pid_t pid) {
  std::vector<Candidate> candidates;
  for (const pid_t thread : threads_of(pid)) {
    const std::string state = proc_text(thread, "syscall");
    std::istringstream words(state);
    arch::SystemCall call;
    if (!(words >> call.number)) {
      call.number = -1;
    }
    for (uint64_t& argument : call.arguments) {
      words >> std::hex >> argument;
    }
    candidates.push_back({repose_in(call), thread == pid, thread, state});
  }
  std::ranges::sort(candidates);
  return candidates;
}

class Visit {
 public:
  Visit(pid_t pid, pid_t thread, const Task& task)
      : pid_(pid), task_(task), memory_(thread), code_(thread), room_(find_room(thread)) {}

  std::string run() {
    if (room_ != 0 && field(offsetof(arch::Errand, pid)) == static_cast<uint64_t>(pid_)) {
      await(offsetof(arch::Errand, is_thread_back), kLongestSearch);
      await(offsetof(arch::Errand, is_done), kLongestSearch);
    }
    send(*find_safe_thread());
    memory_.write(room_ + kErrandOffset + offsetof(arch::Errand, is_thread_back),
                  bytes_of(uint64_t{1}));
    await(offsetof(arch::Errand, is_done), kLongestErrand);
    if (const uint64_t failure = field(offsetof(arch::Errand, thread_failure)); failure != 0) {
      throw Error("it cannot start a thread: {}", std::strerror(static_cast<int>(failure)));
    }
    const std::string reply = memory_.read(room_ + kErrandOffset + offsetof(arch::Errand, reply),
                                           sizeof(arch::Errand::reply));
    return reply.substr(0, reply.find('\0'));
  }

 private:
  uint64_t field(size_t offset) const {
    return memory_.value_at<uint64_t>(room_ + kErrandOffset + offset);
  }

  void await(size_t offset, std::chrono::seconds longest) const {
    for (const auto end = Steady::now() + longest; field(offset) == 0;) {
      if (memory_.read(room_, 1).empty()) {
        throw Error("it has ended");
      }
      if (Steady::now() > end) {
        throw Error(
            "Shim has waited for {} s within it, as for a library that never finishes "
            "loading",
            longest.count());
      }
      std::this_thread::sleep_for(kPause);
    }
  }

  uintptr_t find_room(pid_t thread) const {
    for (const std::string& line : split(proc_text(thread, "maps"), '\n')) {
      const uintptr_t start = std::strtoull(line.c_str(), nullptr, 16);
      if (line.find(" r-xp 00000000 00:00 ") != std::string::npos &&
          memory_.read(start, arch::errand_code().size()) == arch::errand_code()) {
        return start;
      }
    }
    return 0;
  }

  bool settles(HeldThread& thread, bool may_wait) {
    constexpr int kMostSteps = 3;
    // An onlooker may have been listed before it had its name.
    for (int step = 0; step < kMostSteps && thread.is_held() && !is_onlooker(thread.id()); ++step) {
      const Verdict verdict = code_.judge(thread.id(), thread.waiting_call(), task_.may_load);
      if (verdict.is_safe || !may_wait || verdict.way_out == 0 || !thread.run_to(verdict.way_out)) {
        return verdict.is_safe;
      }
    }
    return false;
  }

  // The gentlest ways come first: luck before a breakpoint, and that before a timeout's restart.
  std::unique_ptr<HeldThread> find_safe_thread() {
    constexpr int kRoundsByLuck = 4;
    constexpr int kGentleRounds = 8;
    std::set<std::string> vain;  // waits that have proved unsafe
    const auto end = Steady::now() + kLongestSearch;
    for (int round = 0; Steady::now() < end; ++round) {
      const std::vector<Candidate> candidates = candidates_in(pid_);
      if (candidates.empty() || memory_.read(code_.symbol("getpid"), 1).empty()) {
        throw Error("it has ended");
      }
      const Repose worst = round < kGentleRounds
                               ? std::max(Repose::kRuns, candidates.front().repose)
                               : Repose::kRestarts;
      for (const Candidate& each : candidates) {
        if (each.repose > std::min(worst, Repose::kRestarts) || vain.contains(each.state)) {
          continue;
        }
        auto thread = std::make_unique<HeldThread>(each.id, memory_);
        if (settles(*thread, round >= kRoundsByLuck)) {
          return thread;
        }
        if (each.repose != Repose::kRuns && thread->is_held() &&
            thread->waiting_call().number >= 0) {
          vain.insert(each.state);
        }
      }
      std::this_thread::sleep_for(kPause);
    }
    throw Error(
        "for {} s, each of its threads was within libc, the loader, the allocator or a "
        "signal handler, or in a system call that a stop would cut short; try again, or "
        "start it with 'shim_ctl run'",
        kLongestSearch.count());
  }

  void make_room(HeldThread& thread) {
    const uintptr_t function = code_.symbol("getpid");
    const size_t offset = arch::find_system_call(memory_.read(function, 32));
    if (offset == std::string::npos) {
      throw Error("its libc is not as Shim expects");
    }
    const auto call = [&](int64_t number, std::array<uint64_t, 6> arguments) {
      return thread.make_call(function + offset, {number, arguments});
    };
    int64_t result =
        call(SYS_mmap, {0, kRoomBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, UINT64_MAX});
    if (result > 0) {
      room_ = static_cast<uintptr_t>(result);
      memory_.write(room_, arch::errand_code());
      call(SYS_mprotect, {room_ + arch::kPageBytes, arch::kPageBytes, PROT_NONE});
      if ((result = call(SYS_mprotect, {room_, arch::kPageBytes, PROT_READ | PROT_EXEC})) < 0) {
        call(SYS_munmap, {room_, kRoomBytes});
      }
    }
    if (result < 0) {
      throw Error("it cannot have memory for Shim's code: {}; start it with 'shim_ctl run'",
                  std::strerror(static_cast<int>(-result)));
    }
  }

  void send(HeldThread& thread) {
    // It may have become another program, whose thread has just been judged by the old one's map.
    if (memory_.read(code_.symbol("getpid"), 1).empty()) {
      throw Error("it has ended");
    }
    const auto errand = std::make_unique<arch::Errand>();
    errand->errno_location = code_.symbol("__errno_location");
    errand->create_thread = threads_of(pid_).size() > 1 ? code_.symbol("pthread_create") : 0;
    errand->detach_thread = code_.symbol("pthread_detach");
    // Before glibc 2.34, a process may have no libdl, and that keeps its messages out of our reach.
    const bool is_old = code_.symbol("__libc_dlopen_mode") != 0;
    errand->open_library = code_.symbol(is_old ? "__libc_dlopen_mode" : "dlopen");
    errand->find_symbol = code_.symbol(is_old ? "__libc_dlsym" : "dlsym");
    errand->loader_error = is_old ? 0 : code_.symbol("dlerror");
    if (const uintptr_t offset = code_.symbol("__libc_dlerror_result"); offset != 0) {
      errand->loader_error_offset = static_cast<int64_t>(offset - code_.symbol("errno"));
    }
    errand->open_flags = RTLD_NOW | (task_.may_load ? RTLD_GLOBAL : RTLD_NOLOAD);
    constexpr uint64_t kAsDlopen = 0x80000000;  // which dlopen itself adds
    errand->open_flags |= is_old ? kAsDlopen : 0;
    errand->pid = pid_;
    errand->patience = {2, 0};
    task_.function.copy(errand->function.data(), errand->function.size() - 1);
    task_.library.copy(errand->library.data(), errand->library.size() - 1);
    task_.request.copy(errand->request.data(), errand->request.size() - 1);
    thread.borrow();
    if (room_ == 0) {
      make_room(thread);
    }
    thread.send_on(*errand, room_, room_ + kErrandOffset);
  }

  pid_t pid_;
  const Task& task_;
  Memory memory_;
  CodeMap code_;
  uintptr_t room_;
};

}  // namespace

std::string run_in(pid_t pid, const Task& task) {
  // Keeps out other visitors, who might borrow another thread.
  const RawFile folder(format("/proc/{}", pid).c_str(), O_RDONLY | O_DIRECTORY);
  flock(folder.number(), LOCK_EX);
  const std::vector<pid_t> threads = threads_of(pid);
  if (threads.empty()) {
    throw Error("it has ended");
  }
  return Visit(pid, threads.front(), task).run();
}

}  // namespace shim::injector
