// A thread that looks for calls which have been open for too long.
#pragma once

#include <pthread.h>

#include <atomic>
#include <functional>
#include <optional>
#include <shim/host.hpp>

namespace trigger {

class HangWatch {
 public:
  // One thread's innermost watched call.
  struct alignas(64) Place {
    std::atomic<int> thread_id;      // 0 while no thread has it
    std::atomic<uint64_t> start_ns;  // 0 outside any call
    std::atomic<const shim_function*> function;
    uint64_t told_start_ns;
  };

  // It is asked about a call again and again until it returns true.
  using Tell = std::function<bool(const shim_function&, int thread_id, uint64_t open_ns)>;

  HangWatch(const shim::Host& host, uint64_t limit_ns, Tell tell);
  HangWatch(const HangWatch&) = delete;
  HangWatch& operator=(const HangWatch&) = delete;
  ~HangWatch();

  // For the calling thread, which frees it by clearing its id. Null if there are too many.
  Place* take_place();

  // Again in a forked child.
  void start();
  void stop() { is_stopping_ = true; }

 private:
  static constexpr size_t kPlaces = 1 << 16;

  void watch();
  void look_at(Place& place) const;

  const shim::Host& host_;
  uint64_t limit_ns_;
  Tell tell_;
  Place* places_;
  std::atomic<size_t> used_places_ = 0;
  std::atomic<bool> is_stopping_ = false;
  std::optional<pthread_t> thread_;
};

}  // namespace trigger
