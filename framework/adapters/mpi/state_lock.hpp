// Guards all that the companion shares between threads. No call that may wait is made under it.
#pragma once

#include <atomic>
#include <mutex>

namespace shim::mpi_companion {

// A message takes it seven times. Below MPI_THREAD_MULTIPLE the program itself lets only one thread
// at a time into MPI, and so this does nothing.
class BriefMutex {
 public:
  void lock() {
    while (is_needed() && is_held_.exchange(true, std::memory_order_acquire)) {
      await_release();
    }
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

  bool is_needed() const { return is_needed_.load(std::memory_order_relaxed); }
  void set_needed(bool is_needed) { is_needed_.store(is_needed, std::memory_order_relaxed); }

 private:
  void await_release() const;

  std::atomic<bool> is_held_ = false;
  std::atomic<bool> is_needed_ = true;
};

inline BriefMutex& state_mutex() {
  static constinit BriefMutex mutex;
  return mutex;
}
using Lock = std::lock_guard<BriefMutex>;

}  // namespace shim::mpi_companion
