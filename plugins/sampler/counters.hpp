// A process's counter tracks, which its threads read when they are sampled. All but the constructor
// works in a signal handler.
#pragma once

#include <array>
#include <atomic>
#include <shim/writer.hpp>

#include "perf_event.hpp"
#include "spin_lock.hpp"

namespace sampler {

class Counters {
 public:
  static constexpr size_t kHardwareKinds = 4;

  // One thread's part.
  struct Hardware {
    std::array<PerfEvent, kHardwareKinds> events;
    std::array<uint64_t, kHardwareKinds> collected{};
    int64_t due_ns = 0;
  };

  struct Use {
    int64_t cpu_ns;
    int64_t switches;
    int64_t preemptions;
  };

  explicit Counters(const shim::Host& host);

  // What happened before now is not counted.
  void restart(const shim::Writer& writer);
  void after_fork();

  // What a thread of Shim's own has added to the process's figures.
  void leave_out(Use use);

  void open(Hardware& hardware, pid_t thread_id);
  static void close(Hardware& hardware);

  // These are for the thread that `hardware` belongs to.
  void collect(Hardware& hardware);
  void record_if_due(const shim::Writer& writer, Hardware& hardware);

  // An instant on their lane.
  bool mark(const shim::Writer& writer, uint32_t name_id) const;

  // Does nothing while another thread is at it.
  void record(const shim::Writer& writer);

 private:
  enum Kind : size_t { kMemory = kHardwareKinds, kCpu, kSwitches, kPreemptions, kFaults, kKinds };

  struct Counter {
    uint32_t name_id = 0;  // 0 if it is not wanted
    std::atomic<uint64_t> total = 0;
    std::atomic<int64_t> left_out = 0;
    uint64_t recorded = 0;
    std::atomic<int> failure = 0;
    std::atomic<bool> is_scaled = false;
    bool is_failure_told = false;
  };

  void read_totals();
  void write(const shim::Writer& writer, Kind kind, uint64_t now_ticks, int64_t now_ns);
  void write_failure(const shim::Writer& writer, Kind kind);

  int64_t interval_ns_;
  uint32_t lane_;
  uint32_t missing_name_;
  uint32_t counter_key_;
  uint32_t count_key_;
  uint32_t scaled_key_;
  uint32_t cause_key_;
  std::array<Counter, kKinds> counters_{};
  SpinLock lock_;  // guards `recorded` and what follows
  std::atomic<int64_t> recorded_ns_ = 0;
  uint64_t recorded_ticks_ = 0;
};

}  // namespace sampler
