// The one capture into which a launcher folds a flight recorder's ended processes on its host. It
// stands for all that had exited by its own exit, so readers skip any of those that are still
// there.
#pragma once

#include <sys/file.h>

#include "base/raw_file.hpp"
#include "capture/format/format.hpp"

namespace shim::capture {

constexpr const char* kEndedSuffix = ".ended.capture";  // after the host's name
constexpr uint32_t kHasEndedProcesses = 8;              // a flag of its header

inline bool stands_for(const FileHeader& ended, const FileHeader& other) {
  return (ended.facts.flags & ~other.facts.flags & kHasEndedProcesses) != 0 &&
         other.exit.ticks != 0 && other.exit.monotonic_ns <= ended.exit.monotonic_ns &&
         other.host_name == ended.host_name && other.boot_id == ended.boot_id;
}

// Readers share it, and while they do, no capture is removed. It works in a signal handler.
class CapturesLock {
 public:
  // `operation` is as for flock.
  CapturesLock(const RawFile& run, int operation)
      : file_(kSpareName, O_RDONLY | O_NONBLOCK, run.number()),
        is_busy_(syscall(SYS_flock, file_.number(), operation) != 0 && errno == EWOULDBLOCK) {}
  CapturesLock(const CapturesLock&) = delete;
  CapturesLock& operator=(const CapturesLock&) = delete;
  ~CapturesLock() { syscall(SYS_flock, file_.number(), LOCK_UN); }  // a fork may have a copy

  bool is_busy() const { return is_busy_; }

 private:
  RawFile file_;
  bool is_busy_;
};

}  // namespace shim::capture
