// A run's samples and counters, summed as they are read.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <shim/run.hpp>

#include "tools/merging.hpp"

namespace trace_analyzer::samples {

struct Time {
  Time& operator+=(const Time& more);

  uint64_t samples = 0;
  int64_t cpu_ns = 0;
  int64_t spin_ns = 0;  // known only once the code has been read
  int64_t kernel_ns = 0;
  int64_t idle_ns = 0;  // of the spinning: by helpers that wait for work
};

// All that tells two samples apart, but for their times.
struct Situation {
  auto operator<=>(const Situation&) const = default;

  const shim_frame* stack;
  const shim_track* track;
  const char* call;  // null outside calls
  const char* api;
  uint64_t traits;  // the call's
  uint16_t kind;
  bool is_in_shim;
};

struct Counter {
  void merge(const Counter& other);

  int64_t count = 0;
  bool is_scaled = false;
  // Of memory, in the process that had most.
  std::optional<int64_t> peak_bytes;
  // Why it is missing, if it is in any process.
  Latest<const char*> cause;
};

class Tally {
 public:
  void add(const shim_event& event) {
    if (event.type == SHIM_EVENT_INSTANT || event.type == SHIM_EVENT_COUNTER) {
      add_mark(event);
    }
  }

  void merge(Tally&& other);

  std::map<Situation, Time> situations;
  std::map<std::string_view, Counter> counters;
  std::map<std::string_view, size_t> threads_by_clock;
  Latest<int64_t> wanted_rate_hz;
  Latest<const char*> fallback_cause;  // why some threads had no perf clock

 private:
  void add_mark(const shim_event& event);
  void add_sample(const shim_event& event);
  void add_reading(const shim_event& event);
};

}  // namespace trace_analyzer::samples
