// A line on the terminal that tells how far long work has come.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

namespace shim {

// Of nested ones, the outermost is shown.
class Progress {
 public:
  // Nothing is ever shown until this is called, or unless standard error is a terminal.
  static void allow();

  // `activity` is such as "Reading trace.json", and `total` is in any unit.
  Progress(std::string activity, uint64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Reads the clock, so it is for blocks of work and not for each event. Any thread may call it.
  void advance(uint64_t amount);

  // For each event, on one thread.
  void step() {
    if (++steps_ % kStepsInBlock == 0) {
      advance(kStepsInBlock);
    }
  }

 private:
  static constexpr uint64_t kStepsInBlock = 1024;

  std::mutex mutex_;
  uint64_t steps_ = 0;
  std::string activity_;
  uint64_t total_;
  uint64_t done_ = 0;
  std::chrono::steady_clock::time_point next_drawing_;
  bool is_shown_;
  bool is_drawn_ = false;
};

}  // namespace shim
