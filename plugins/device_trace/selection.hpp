// Which commands are traced, and in which window.
#pragma once

#include <atomic>
#include <shim/host.hpp>
#include <shim/phases.hpp>

namespace device_trace {

class Selection {
 public:
  // What one device has counted.
  struct Count {
    shim::Phases::Counter counter;
    int64_t window = 0;
    uint64_t starts = 0;
  };

  explicit Selection(const shim::Host& host);

  bool waits_for_program() const { return waits_for_program_; }

  // [any-thread] What follows a start lies in a new window.
  void program_started() { ++starts_; }

  // Counts a command. Returns its window, which is 0 in a trace with no gaps, if it is traced.
  std::optional<int64_t> take(Count& count, uint32_t kind);

  // Empty unless there were commands and the ranges took none of them.
  std::string shortfall() const;

 private:
  Selection(const std::string& phase, const std::string& ranges);

  bool waits_for_program_;
  shim::Phases phases_;
  std::atomic<uint64_t> starts_ = 0;
  std::atomic<int64_t> windows_ = 0;  // OpenCL and CUDA count under different locks
  std::atomic<uint64_t> passed_over_ = 0;
  std::atomic<bool> has_traced_ = false;
};

}  // namespace device_trace
