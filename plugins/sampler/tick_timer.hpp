// A CPU timer that signals one thread at each tick of the kernel's that finds it running. The
// signal is sent as the thread leaves the kernel, so it never interrupts a system call.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <ctime>

namespace sampler {

class TickTimer {
 public:
  struct Charge {
    int64_t user_ns = 0;
    int64_t kernel_ns = 0;
  };

  // Returns 0, or an errno. The signals carry `mark`.
  int open(pid_t thread_id, int signal_number, void* mark);
  void close();
  bool is_open() const { return is_open_; }

  // What the ticks since the last call have charged to the thread. Each goes whole to the side that
  // it struck in, so this is rough.
  Charge take_charge();

 private:
  Charge read_charge() const;

  timer_t timer_{};
  bool is_open_ = false;
  pid_t thread_id_ = 0;
  Charge taken_;
};

int64_t read_clock_ns(clockid_t clock);

// Exact, unlike the ticks.
int64_t read_cpu_time_ns(pid_t thread_id);

}  // namespace sampler
