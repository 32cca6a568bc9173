// A lock that a signal handler may try. Signals must be blocked wherever it is held.
#pragma once

#include <sched.h>

#include <atomic>
#include <mutex>

namespace sampler {

class SpinLock {
 public:
  bool try_lock() { return !is_held_.exchange(true, std::memory_order_acquire); }
  void lock() {
    while (!try_lock()) {
      sched_yield();
    }
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_held_ = false;
};

}  // namespace sampler
