// A lock that a signal handler may try. Signals must be blocked wherever it is held.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <mutex>

namespace sampler {

class SpinLock {
 public:
  bool try_lock() { return !is_held_.exchange(true, std::memory_order_acquire); }
  void lock() {
    constexpr timespec kMoment{0, 10'000};  // a yield would starve a holder of lower priority
    while (!try_lock()) {
      syscall(SYS_nanosleep, &kMoment, nullptr);
    }
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_held_ = false;
};

}  // namespace sampler
