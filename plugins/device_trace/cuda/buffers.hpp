// Gives CUPTI buffers for its activity records, and gets them back: regularly, and at exit.
#pragma once

#include <semaphore.h>

#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <shim/host.hpp>

#include "library.hpp"

namespace device_trace::cuda {

// CUPTI's callbacks carry no data, so a process has one of these, which is never destroyed.
class Buffers {
 public:
  // [any-thread] One at a time.
  using Reader = std::function<void(const CUpti_Activity&)>;

  // Turns the records on. Throws if CUPTI refuses. `conclude` follows the last records before an
  // _exit or an exec.
  static Buffers& start(const shim::Host& host, void* library, Reader reader,
                        std::function<void()> conclude);

  // Reads the buffers whose work is all over.
  void flush() const;

  // Has that done soon.
  void hasten() { sem_post(&wake_); }

  // Reads the last ones, and leaves CUPTI as it was found.
  void yield();

  // The records that CUPTI dropped or could not finish. They are counted as lost.
  uint64_t take_dropped() { return dropped_.exchange(0); }

 private:
  static constexpr size_t kBufferBytes = size_t{64} << 10;

  struct alignas(ACTIVITY_RECORD_ALIGNMENT) Buffer {
    std::array<uint8_t, kBufferBytes> bytes;
  };

  enum class Order { kNone, kConclude, kEnd };

  Buffers(const shim::Host& host, void* library, Reader reader, std::function<void()> conclude);

  uint8_t* lend();
  void take_back(uint8_t* buffer, size_t used_bytes);
  void read(uint8_t* buffer, size_t used_bytes);
  void count_dropped(size_t records);
  void start_flusher();
  void flush_until_exit();
  void drain(Order order);

  const shim::Host& host_;
  const Cupti cupti_;
  const Reader reader_;
  const std::function<void()> conclude_;
  const pid_t pid_;
  std::atomic<uint64_t> dropped_ = 0;

  std::mutex lent_mutex_;
  std::map<uint8_t*, std::unique_ptr<Buffer>> lent_;
  std::mutex reader_mutex_;

  // Semaphores, since a signal handler may give the order.
  sem_t wake_{};
  sem_t drained_{};
  std::atomic<Order> order_ = Order::kNone;
};

}  // namespace device_trace::cuda
