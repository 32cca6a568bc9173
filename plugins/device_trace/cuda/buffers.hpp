// Gives CUPTI buffers for its activity records, and gets them back: regularly, and at exit.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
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

  // Turns the records on. Throws if CUPTI refuses.
  static Buffers& start(const shim::Host& host, void* library, Reader reader);

  // Reads the buffers whose work is all over.
  void flush() const;

  // Reads the last ones, and leaves CUPTI as it was found.
  void yield();

  // The records that CUPTI dropped or could not finish. They are counted as lost.
  uint64_t dropped() const { return dropped_; }

 private:
  static constexpr size_t kBufferBytes = size_t{64} << 10;

  struct alignas(ACTIVITY_RECORD_ALIGNMENT) Buffer {
    std::array<uint8_t, kBufferBytes> bytes;
  };

  enum class Stage { kRunning, kEnding, kEnded };

  Buffers(const shim::Host& host, void* library, Reader reader);

  uint8_t* lend();
  void take_back(uint8_t* buffer, size_t used_bytes);
  void read(uint8_t* buffer, size_t used_bytes);
  void count_dropped(size_t records);
  void start_flusher();
  void flush_until_exit();
  void end();

  const shim::Host& host_;
  const Cupti cupti_;
  const Reader reader_;
  const pid_t pid_;
  std::atomic<uint64_t> dropped_ = 0;

  std::mutex lent_mutex_;
  std::map<uint8_t*, std::unique_ptr<Buffer>> lent_;
  std::mutex reader_mutex_;

  std::mutex stage_mutex_;
  std::condition_variable stage_changed_;
  std::atomic<Stage> stage_ = Stage::kRunning;
};

}  // namespace device_trace::cuda
