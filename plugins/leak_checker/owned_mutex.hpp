// A mutex that knows its owner. A signal handler may exit or jump at any moment, so taking it and
// naming the owner are one step, as they are not in pthread's.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <shim/arch/cpu.hpp>

namespace leak_checker {

class OwnedMutex {
 public:
  // False if this thread holds it already.
  bool lock() {
    for (int attempt = 0;; ++attempt) {
      const void* owner = owner_.load(std::memory_order_relaxed);
      if (owner == __builtin_thread_pointer()) {
        return false;
      }
      if (owner == nullptr && owner_.compare_exchange_weak(owner, __builtin_thread_pointer(),
                                                           std::memory_order_acquire)) {
        return true;
      }
      wait(attempt);
    }
  }

  // Does nothing unless this thread holds it.
  void unlock() {
    if (owner_.load(std::memory_order_relaxed) == __builtin_thread_pointer()) {
      owner_.store(nullptr, std::memory_order_release);
    }
  }

  void reset_after_fork() { owner_ = nullptr; }

 private:
  // It is mostly held for less time than a sleep takes. nanosleep would be a cancellation point.
  static void wait(int attempt) {
    constexpr int kSpins = 8;
    if (attempt < kSpins) {
      for (int pause = 0; pause < 1 << attempt; ++pause) {
        shim::arch::pause();
      }
    } else {
      const timespec moment{0, 1000L << std::min(attempt - kSpins, 10)};
      syscall(SYS_nanosleep, &moment, nullptr);
    }
  }

  std::atomic<const void*> owner_ = nullptr;
};

class Lock {
 public:
  explicit Lock(OwnedMutex& mutex) : mutex_(mutex), is_taken_(mutex.lock()) {}
  ~Lock() {
    if (is_taken_) {
      mutex_.unlock();
    }
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

  // If not, the caller has interrupted its own thread's change.
  bool is_taken() const { return is_taken_; }

 private:
  OwnedMutex& mutex_;
  bool is_taken_;
};

}  // namespace leak_checker
