#include "runtime/dispatch/onlooker.hpp"

#include <link.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <cstdio>
#include <mutex>
#include <shim/arch/cpu.hpp>
#include <shim/support/libc.hpp>
#include <shim/support/memory.hpp>
#include <utility>

#include "arch/control_block.hpp"
#include "base/raw_file.hpp"
#include "capture/format/attachment.hpp"
#include "loader/instance.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/other_threads.hpp"
#include "runtime/stacks/stacks.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): the name without underscores is redirected.
extern "C" int __clone(int (*routine)(void*), void* stack, int flags, void* argument, ...);

namespace shim {
namespace {

class Onlooker {
 public:
  Onlooker(Instance& instance, int64_t (*look)(void*), void* data)
      : instance_(instance), look_(look), data_(data) {
    dl_iterate_phdr(add_variables, &bytes_);
    bytes_ -= bytes_ % arch::kPageBytes;
    memory_ = static_cast<char*>(map_unlocked(bytes_, MAP_STACK | MAP_NORESERVE));
  }

  Onlooker(const Onlooker&) = delete;
  Onlooker& operator=(const Onlooker&) = delete;
  ~Onlooker() {
    if (memory_ != nullptr && !is_running_) {
      munmap(memory_, bytes_);
    }
  }

  void run(bool is_wanted) {
    const QuietLock lock(mutex_);
    is_wanted_ = is_wanted;
    follow_wishes();
  }

  void hold(bool is_held) {
    const QuietLock lock(mutex_);
    holds_ = std::max(holds_ + (is_held ? 1 : -1), 0);
  }

  void leave() {
    const Undisturbed undisturbed;
    std::unique_lock lock(mutex_);
    ++absences_;
    follow_wishes();
    const pid_t thread_id = thread_id_;
    lock.unlock();
    await_end(thread_id);
  }

  // The new thread has the caller's rights and namespaces.
  void come_back() {
    const QuietLock lock(mutex_);
    --absences_;
    follow_wishes();
  }

  void restart_after_fork() {
    mutex_.reset_after_fork();
    is_wanted_ = is_running_ = false;
    thread_id_ = holds_ = 0;
  }

 private:
  static constexpr size_t kStackBytes = 256 << 10;

  static int add_variables(dl_phdr_info* object, size_t /*size*/, void* bytes) {
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type == PT_TLS) {
        *static_cast<size_t*>(bytes) += segment.p_memsz + segment.p_align;
      }
    }
    return 0;
  }

  // Until the kernel has forgotten it, which is later than any futex would tell.
  static void await_end(pid_t thread_id) {
    while (thread_id != 0 && syscall(SYS_tgkill, getpid(), thread_id, 0) == 0) {
      pause_briefly();
    }
  }

  // A program whose threads all end by the bare system call counts on that ending the process.
  static void end_process_if_alone() {
    constexpr size_t kThreadsField = 20;
    constexpr size_t kStatusField = 52;
    std::array<char, 1024> buffer{};
    std::string_view text = RawFile("/proc/self/stat", O_RDONLY).read(buffer);
    text.remove_prefix(text.rfind(')') + 1);
    if (!text.starts_with(" Z")) {
      return;
    }
    std::array<int, kStatusField + 1> fields{};
    for (size_t field = 3; field < fields.size() && !text.empty(); ++field) {
      std::from_chars(text.begin() + 1, text.end(), fields[field]);
      text.remove_prefix(std::min(text.find(' ', 1), text.size()));
    }
    if (fields[kThreadsField] == 2) {
      syscall(SYS_exit_group, fields[kStatusField] >> 8);
    }
  }

  bool should_run() const { return is_wanted_ && absences_ == 0 && !instance_.has_failed(); }

  void follow_wishes() {
    if (is_running_ && !should_run()) {
      ++alarms_;
      syscall(SYS_futex, &alarms_, FUTEX_WAKE_PRIVATE, 1);
    } else if (!is_running_ && should_run() && memory_ != nullptr) {
      await_end(thread_id_);  // it may still be on the stack
      // Before Linux 5.9 it cannot have an empty table of descriptors, so it starts with a copy.
      const bool is_copy = syscall(libc::kCloseRange, ~0U, ~0U, 0) != 0;
      has_copies_ = is_copy;
      const int flags = CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                        CLONE_SETTLS | (is_copy ? 0 : CLONE_FILES);
      const auto routine = [](void* self) { return static_cast<Onlooker*>(self)->keep_looking(); };
      thread_id_ = std::max(__clone(routine, memory_ + kStackBytes, flags, this, nullptr,
                                    arch::make_control_block(memory_, bytes_), nullptr),
                            0);
      is_running_ = thread_id_ != 0;
      while (is_running_ && has_copies_) {  // which would keep open what the program closes
        pause_briefly();
      }
      // shim_ctl attach knows it by its name, which it may be a long time in setting itself.
      const RawFile name(FixedText<48>("/proc/self/task/", thread_id_, "/comm").c_str(), O_WRONLY);
      syscall(SYS_write, name.number(), capture::kOnlookerName,
              std::string_view(capture::kOnlookerName).size());
    }
  }

  bool drop_descriptors() {
    if (!has_copies_) {
      constexpr int kUnshare = 2;  // CLOSE_RANGE_UNSHARE, which old headers lack
      return syscall(libc::kCloseRange, 0, ~0U, kUnshare) == 0;
    }
    syscall(SYS_close, 0);  // so that there is room for the next
    const RawFile all("/proc/thread-self/fd", O_RDONLY | O_DIRECTORY);
    all.list([&all](std::string_view name) {
      int descriptor = all.number();
      std::from_chars(name.begin(), name.end(), descriptor);
      if (descriptor != all.number()) {
        syscall(SYS_close, descriptor);
      }
    });
    has_copies_ = false;
    return all.is_open();
  }

  // It inherits a mask that blocks every signal.
  int keep_looking() {
    constexpr uint64_t kTurnsPerCheck = 32;
    constexpr int64_t kSecondNs = 1'000'000'000;
    const HostScope scope;
    syscall(SYS_prctl, PR_SET_NAME, capture::kOnlookerName);
    const bool has_own_descriptors = drop_descriptors();
    for (uint64_t turn = 1;; ++turn) {
      std::unique_lock lock(mutex_);
      if (!should_run() || !has_own_descriptors) {
        is_running_ = false;
        return 0;
      }
      const uint32_t alarms = alarms_;
      const int64_t pause_ns = holds_ == 0 ? look_(data_) : kSecondNs / 100;
      lock.unlock();
      if (turn % kTurnsPerCheck == 0) {
        end_process_if_alone();
      }
      const timespec pause{pause_ns / kSecondNs, pause_ns % kSecondNs};
      syscall(SYS_futex, &alarms_, FUTEX_WAIT_PRIVATE, alarms, &pause);
    }
  }

  Instance& instance_;
  int64_t (*look_)(void*);
  void* data_;
  size_t bytes_ = kStackBytes + (1 << 20);  // with room for the variables of later libraries
  char* memory_ = nullptr;
  QuietMutex mutex_;  // guards the rest, and is held during a look
  bool is_wanted_ = false;
  bool is_running_ = false;
  int holds_ = 0;
  int absences_ = 0;
  pid_t thread_id_ = 0;
  std::atomic<uint32_t> alarms_ = 0;
  std::atomic<bool> has_copies_ = false;  // of the program's descriptors
};

Onlooker* onlooker = nullptr;  // null until a plugin asks

Onlooker* own_onlooker() { return onlooker != nullptr && is_own_process() ? onlooker : nullptr; }

auto while_away(auto action) {
  dismiss_onlooker();
  const auto result = action();
  recall_onlooker();
  return result;
}

// For a function that needs a process with one thread, or that takes rights from libc's threads.
template <size_t Index>
Redirect step_aside() {
  using Function = int (*)(uintptr_t, uintptr_t, uintptr_t);
  static shim_any_function real = nullptr;
  const Function watched = [](uintptr_t first, uintptr_t second, uintptr_t third) {
    return while_away([=] { return reinterpret_cast<Function>(real)(first, second, third); });
  };
  return redirect_to(watched, real);
}

[[gnu::tls_model("initial-exec")]] constinit thread_local bool has_just_forked = false;

// A program that counts its threads after a fork, as Python does, wants to warn of them. The kernel
// makes the text at the first read, and the stream keeps it.
template <size_t Index>
Redirect step_aside_for_count() {
  using Function = FILE* (*)(const char*, const char*);
  static shim_any_function real = nullptr;
  const Function watched = [](const char* path, const char* mode) {
    FILE* file = reinterpret_cast<Function>(real)(path, mode);
    if (has_just_forked && file != nullptr && std::string_view(path) == "/proc/self/stat") {
      has_just_forked = false;
      const HostScope scope;
      while_away([file] { return std::ungetc(std::fgetc(file), file); });
    }
    return file;
  };
  return redirect_to(watched, real);
}

shim_any_function real_syscall = nullptr;
const shim_any_function* next_syscall = &real_syscall;

intptr_t watched_syscall(intptr_t number, intptr_t first, intptr_t second, intptr_t third,
                         intptr_t fourth, intptr_t fifth, intptr_t sixth) {
  const auto next = reinterpret_cast<decltype(&watched_syscall)>(*next_syscall);
  if (number == SYS_unshare || number == SYS_setns) [[unlikely]] {
    return while_away([=] { return next(number, first, second, 0, 0, 0, 0); });
  }
  return next(number, first, second, third, fourth, fifth, sixth);
}

bool claim_onlooker(const shim_host* host, int64_t (*look)(void*), void* data) {
  if (!Instance::of(host).may_set_up_early("claim") || onlooker != nullptr) {
    return false;
  }
  onlooker = new Onlooker(Instance::of(host), look, data);
#ifdef __SANITIZE_THREAD__
  onlooker->leave();  // instrumented code needs a thread that the sanitizer has made
#endif
  return true;
}

}  // namespace

const shim_onlooker* offer_onlooker() {
  static constexpr shim_onlooker kOnlooker{
      .size = sizeof(shim_onlooker),
      .claim = claim_onlooker,
      .run =
          [](const shim_host*, bool is_wanted) {
            if (Onlooker* present = own_onlooker()) {
              present->run(is_wanted);
            }
          },
      .read =
          [](const shim_host*, uint32_t thread_id, const char* file, char* buffer, uint32_t most) {
            const FixedText<64> path("/proc/self/task/", thread_id, "/", file);
            return static_cast<uint32_t>(
                RawFile(path.c_str(), O_RDONLY).read({buffer, most}).size());
          },
      .unwind =
          [](const shim_host*, const shim_sleeper* sleeper, uintptr_t* addresses, uint32_t most) {
            return stacks::unwind(*sleeper, {addresses, most});
          }};
  // An earlier runtime's, which a thread may still be using.
  static Onlooker* earlier = nullptr;
  delete std::exchange(earlier, std::exchange(onlooker, nullptr));
  return &kOnlooker;
}

Redirects onlooker_redirects() {
  if (onlooker == nullptr) {
    return {};
  }
  return {{"unshare", step_aside<0>()},          {"setns", step_aside<1>()},
          {"setgid", step_aside<2>()},           {"setregid", step_aside<3>()},
          {"setresgid", step_aside<4>()},        {"setgroups", step_aside<5>()},
          {"capset", step_aside<6>()},           {"fopen", step_aside_for_count<0>()},
          {"fopen64", step_aside_for_count<1>()}};
}

void add_onlooker_to_syscall(Redirects& redirects) {
  static shim_any_function other_wrapper = nullptr;
  if (onlooker == nullptr) {
    return;
  }
  Redirect& redirect = redirects["syscall"];
  if (redirect.wrapper != nullptr) {
    other_wrapper = redirect.wrapper;
    next_syscall = &other_wrapper;
  } else {
    redirect.real = &real_syscall;
    next_syscall = &real_syscall;
  }
  redirect.wrapper = reinterpret_cast<shim_any_function>(watched_syscall);
}

void tell_onlooker_of_fork() { has_just_forked = true; }

void hold_onlooker(bool is_held) {
  if (Onlooker* present = own_onlooker()) {
    present->hold(is_held);
  }
}

void dismiss_onlooker() {
  if (Onlooker* present = own_onlooker()) {
    present->leave();
  }
}

void recall_onlooker() {
  if (Onlooker* present = own_onlooker()) {
    present->come_back();
  }
}

void restart_onlooker_after_fork() {
  if (onlooker != nullptr) {
    onlooker->restart_after_fork();
  }
}

}  // namespace shim
