// Measures what Shim and the plugins take from the program's threads.
#pragma once

#include <cstdint>

namespace shim {

// To the calling thread, or to its process if it has made no call.
void charge_cost(uint64_t ticks);

// Times stretches of the calling thread, less what is charged within them.
class Stopwatch {
 public:
  Stopwatch() { resume(); }

  void pause();
  void resume();

  // These end the last stretch. The second is for the hooks of a call that current.untimed_calls
  // has chosen, and which stands for those that it passes over.
  void charge();
  void charge_as_sample();

 private:
  uint64_t ticks_ = 0;
  uint64_t start_ticks_ = 0;
  uint64_t reading_ticks_ = 0;  // what it takes to read the clock
  uint64_t charged_at_start_ = 0;
};

// Stands in for it on the calls that are not timed.
struct NoStopwatch {
  void pause() {}
  void resume() {}
  void charge_as_sample() {}
};

// Charges its lifetime.
class CostScope {
 public:
  CostScope() = default;
  ~CostScope() { watch_.charge(); }
  CostScope(const CostScope&) = delete;
  CostScope& operator=(const CostScope&) = delete;

 private:
  Stopwatch watch_;
};

}  // namespace shim
