// Gives CUPTI buffers for its activity records, and gets them back: regularly, and at exit.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <semaphore>
#include <shim/host.hpp>

#include "library.hpp"

namespace device_trace::cuda {

// CUPTI's callbacks carry no data, so a process has one of these, which is never destroyed.
class Buffers {
 public:
  class Client {
   public:
    virtual ~Client() = default;
    // [any-thread] One at a time.
    virtual void read(const CUpti_Activity& record) = 0;
    // [any-thread] Records that CUPTI dropped or could not finish.
    virtual void count_dropped(uint64_t records) = 0;
    // After the last records before an _exit or an exec. An exec may fail, and then more come.
    virtual void conclude() = 0;
  };

  // Turns the records on. Throws if CUPTI refuses.
  static Buffers& start(const shim::Host& host, void* library, Client& client);

  // Reads the buffers whose work is all over.
  void flush() const;

  // Has that done soon.
  void hasten() { wake_.release(); }

  // Reads the last ones, and leaves CUPTI as it was found.
  void yield();

 private:
  static constexpr size_t kBufferBytes = size_t{64} << 10;

  struct alignas(ACTIVITY_RECORD_ALIGNMENT) Buffer {
    std::array<uint8_t, kBufferBytes> bytes;
  };

  Buffers(const shim::Host& host, void* library, Client& client);

  uint8_t* lend();
  void take_back(uint8_t* buffer, size_t used_bytes);
  void read(uint8_t* buffer, size_t used_bytes);
  void start_flusher();
  void flush_until_exit();
  void drain(std::chrono::nanoseconds longest);
  void end();

  const shim::Host& host_;
  const Cupti cupti_;
  Client& client_;
  const pid_t pid_;

  std::mutex lent_mutex_;
  std::map<uint8_t*, std::unique_ptr<Buffer>> lent_;
  std::mutex reader_mutex_;

  // No locks, since a signal handler may ask for a drain.
  std::counting_semaphore<> wake_{0};
  std::atomic<uint64_t> drains_asked_ = 0;
  std::atomic<uint64_t> drains_done_ = 0;
  std::atomic<bool> is_ending_ = false;
};

}  // namespace device_trace::cuda
