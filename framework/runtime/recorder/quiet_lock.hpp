// Locking that is safe inside somebody else's program.
#pragma once

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>

namespace shim {

// Recursive. It is only ever held with signals blocked, so a signal handler may take it too.
// libc's own would not keep out a thread that libc does not know of; see <shim/onlooker.h>.
class QuietMutex {
 public:
  void lock() {
    if (owner_.load(std::memory_order_relaxed) != pthread_self()) {
      if (State free = kFree; !state_.compare_exchange_strong(free, kHeld)) {
        const int error_number = errno;
        while (state_.exchange(kWanted) != kFree) {
          syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, kWanted, nullptr);
        }
        errno = error_number;
      }
      owner_.store(pthread_self(), std::memory_order_relaxed);
    }
    ++depth_;
  }

  bool try_lock() {
    if (State free = kFree; owner_.load(std::memory_order_relaxed) != pthread_self() &&
                            !state_.compare_exchange_strong(free, kHeld)) {
      return false;
    }
    owner_.store(pthread_self(), std::memory_order_relaxed);
    ++depth_;
    return true;
  }

  void unlock() {
    // After a fork in the middle of a hook, it has been reset already.
    if (owner_.load(std::memory_order_relaxed) == pthread_self() && --depth_ == 0) {
      owner_.store(0, std::memory_order_relaxed);
      if (state_.exchange(kFree) == kWanted) {
        syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1);
      }
    }
  }

  void reset_after_fork() {
    state_ = kFree;
    owner_ = depth_ = 0;
  }

 private:
  enum State : uint32_t { kFree, kHeld, kWanted };

  std::atomic<State> state_ = kFree;
  uint32_t depth_ = 0;
  std::atomic<pthread_t> owner_ = 0;
};

// While it lives the thread takes no signal and cannot be cancelled. It restores errno.
class Undisturbed {
 public:
  Undisturbed() {
    if (!is_nested_) {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_BLOCK, &all, &mask_);
      pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
      is_active = true;
    }
  }
  // Restoring the state may start an asynchronous cancellation.
  ~Undisturbed() noexcept(false) {
    if (!is_nested_) {
      is_active = false;
      pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
      pthread_setcancelstate(cancel_state_, nullptr);
    }
    errno = error_number_;
  }
  Undisturbed(const Undisturbed&) = delete;
  Undisturbed& operator=(const Undisturbed&) = delete;

 private:
  __attribute__((tls_model("initial-exec"))) static inline thread_local bool is_active = false;

  int error_number_ = errno;
  bool is_nested_ = is_active;
  sigset_t mask_{};
  int cancel_state_ = 0;
};

class QuietLock {
 public:
  explicit QuietLock(QuietMutex& mutex) : mutex_(mutex) { mutex_.lock(); }
  ~QuietLock() noexcept(false) { mutex_.unlock(); }
  QuietLock(const QuietLock&) = delete;
  QuietLock& operator=(const QuietLock&) = delete;

 private:
  Undisturbed undisturbed_;
  QuietMutex& mutex_;
};

}  // namespace shim
