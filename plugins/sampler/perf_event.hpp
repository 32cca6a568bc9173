// One thread's perf event. A mapping keeps it alive, so it has no descriptor that the program could
// see or close, and it ends at exec. All of it works in a signal handler.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cstdint>

#include "perf_count.hpp"

namespace sampler {

class PerfEvent {
 public:
  // Both return 0, or an errno. They count only outside the kernel, which needs no privilege and
  // means that the signal never interrupts a system call.
  int open_clock(pid_t thread_id, int64_t period_ns, int signal_number);
  int open_counter(pid_t thread_id, perf_hw_id counter);

  void close();
  bool is_open() const { return page_ != nullptr; }

  // Only on the event's own thread.
  Count count() const { return read_count(*page_); }

 private:
  int open(perf_event_attr attributes, pid_t thread_id, int signal_number);

  perf_event_mmap_page* page_ = nullptr;
};

// Why perf_event_open failed, for a user.
const char* describe_perf_failure(int error_number);

}  // namespace sampler
