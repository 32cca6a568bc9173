#include "counters.hpp"

#include <fcntl.h>
#include <shim/samples.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <shim/support/libc.hpp>

#include "tick_timer.hpp"

namespace sampler {
namespace {

struct Description {
  const char* option;  // of the setting; null if it is always on
  const char* id;
  const char* track;
  perf_hw_id hardware = PERF_COUNT_HW_MAX;
};

// By Counters::Kind.
constexpr std::array<Description, 9> kDescriptions{{
    {"cycles", "cycles", "cycles/s", PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", "instructions", "instructions/s", PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-misses", "cache-misses", "cache misses/s", PERF_COUNT_HW_CACHE_MISSES},
    {"branch-misses", "branch-misses", "branch misses/s", PERF_COUNT_HW_BRANCH_MISSES},
    {"memory", SHIM_COUNTER_MEMORY, "resident bytes"},
    {nullptr, SHIM_COUNTER_CPU, "cores in use"},
    {"context-switches", "context-switches", "context switches/s"},
    {"context-switches", "preemptions", "preemptions/s"},
    {"page-faults", "page-faults", "page faults/s"},
}};

// Returns 0, or an errno.
int read_resident_bytes(std::atomic<uint64_t>& bytes) {
  const int descriptor = open("/proc/thread-self/statm", O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    return errno;
  }
  std::array<char, 128> text{};
  const ssize_t length = read(descriptor, text.data(), text.size());
  close(descriptor);
  const char* end = text.data() + std::max<ssize_t>(length, 0);
  const char* space = std::find(text.cbegin(), end, ' ');
  uint64_t pages = 0;
  if (space == end || std::from_chars(space + 1, end, pages).ec != std::errc()) {
    return ENODATA;
  }
  bytes = pages * static_cast<uint64_t>(getpagesize());
  return 0;
}

}  // namespace

Counters::Counters(const shim::Host& host)
    : interval_ns_(host.setting<int64_t>("counter_interval_ms") * 1'000'000),
      lane_(shim::name_id(host, SHIM_COUNTER_LANE)),
      missing_name_(shim::name_id(host, SHIM_COUNTER_MISSING)),
      counter_key_(shim::name_id(host, SHIM_KEY_COUNTER)),
      count_key_(shim::name_id(host, SHIM_KEY_COUNT)),
      scaled_key_(shim::name_id(host, SHIM_KEY_SCALED)),
      cause_key_(shim::name_id(host, SHIM_KEY_CAUSE)) {
  static_assert(kDescriptions.size() == kKinds);
  const auto wanted = host.setting<std::vector<std::string>>("counters");
  for (size_t kind = 0; kind < kKinds; ++kind) {
    const Description& description = kDescriptions[kind];
    if (description.option == nullptr || std::ranges::count(wanted, description.option) != 0) {
      counters_[kind].name_id = shim::name_id(host, description.track);
    }
  }
}

void Counters::restart(const shim::Writer& writer) {
  const std::lock_guard lock(lock_);
  read_totals();
  for (Counter& counter : counters_) {
    counter.recorded = counter.total;
  }
  recorded_ns_ = read_clock_ns(CLOCK_MONOTONIC);
  recorded_ticks_ = writer.now();
}

void Counters::after_fork() {
  lock_.unlock();
  for (Counter& counter : counters_) {
    counter.is_failure_told = false;
    counter.left_out = 0;
    counter.total = 0;
  }
}

void Counters::leave_out(Use use) {
  counters_[kCpu].left_out += use.cpu_ns;
  counters_[kSwitches].left_out += use.switches;
  counters_[kPreemptions].left_out += use.preemptions;
}

void Counters::open(Hardware& hardware, pid_t thread_id) {
  for (size_t kind = 0; kind < kHardwareKinds; ++kind) {
    Counter& counter = counters_[kind];
    hardware.collected[kind] = 0;
    // A count without some threads would mislead, so one failure ends it for all.
    if (counter.name_id != 0 && counter.failure == 0) {
      if (const int failure =
              hardware.events[kind].open_counter(thread_id, kDescriptions[kind].hardware)) {
        counter.failure = failure;
      }
    }
  }
}

void Counters::close(Hardware& hardware) {
  for (PerfEvent& event : hardware.events) {
    event.close();
  }
}

void Counters::collect(Hardware& hardware) {
  for (size_t kind = 0; kind < kHardwareKinds; ++kind) {
    if (hardware.events[kind].is_open()) {
      const Count now = hardware.events[kind].count();
      const uint64_t count = std::max(now.value, hardware.collected[kind]);
      if (now.is_scaled) {
        counters_[kind].is_scaled = true;
      }
      counters_[kind].total += count - std::exchange(hardware.collected[kind], count);
    }
  }
}

void Counters::record_if_due(const shim::Writer& writer, Hardware& hardware) {
  const int64_t now_ns = read_clock_ns(CLOCK_MONOTONIC);
  const bool is_due = now_ns >= recorded_ns_ + interval_ns_;
  if (is_due || now_ns >= hardware.due_ns) {
    hardware.due_ns = now_ns + interval_ns_;
    collect(hardware);
  }
  if (is_due) {
    record(writer);
  }
}

void Counters::read_totals() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  // What is left out becomes known a little late, and a total must not fall.
  const auto set = [](Counter& counter, int64_t count) {
    counter.total = static_cast<uint64_t>(
        std::max(count - counter.left_out, static_cast<int64_t>(counter.total)));
  };
  set(counters_[kCpu], read_clock_ns(CLOCK_PROCESS_CPUTIME_ID));
  set(counters_[kSwitches], usage.ru_nvcsw + usage.ru_nivcsw);
  set(counters_[kPreemptions], usage.ru_nivcsw);
  set(counters_[kFaults], usage.ru_minflt + usage.ru_majflt);
}

void Counters::record(const shim::Writer& writer) {
  const std::unique_lock lock(lock_, std::try_to_lock);
  if (!lock.owns_lock()) {
    return;
  }
  read_totals();
  if (Counter& memory = counters_[kMemory]; memory.name_id != 0) {
    memory.failure = read_resident_bytes(memory.total);
  }
  const uint64_t now_ticks = writer.now();
  const int64_t now_ns = read_clock_ns(CLOCK_MONOTONIC);
  for (size_t kind = 0; kind < kKinds; ++kind) {
    if (counters_[kind].failure != 0) {
      write_failure(writer, static_cast<Kind>(kind));
    } else if (counters_[kind].name_id != 0) {
      write(writer, static_cast<Kind>(kind), now_ticks, now_ns);
    }
  }
  recorded_ticks_ = now_ticks;
  recorded_ns_ = now_ns;
}

void Counters::write(const shim::Writer& writer, Kind kind, uint64_t now_ticks, int64_t now_ns) {
  Counter& counter = counters_[kind];
  const uint64_t total = counter.total;
  const uint64_t count = total - std::exchange(counter.recorded, total);
  shim_event_record event{SHIM_EVENT_COUNTER, 0, lane_, now_ticks, 0, static_cast<double>(total)};
  if (kind != kMemory) {
    event.start_ticks = recorded_ticks_;
    event.value = static_cast<double>(count) * (kind == kCpu ? 1 : 1e9) /
                  static_cast<double>(std::max<int64_t>(now_ns - recorded_ns_, 1));
  }
  if (shim_write_event(writer.raw(), counter.name_id, &event)) {
    writer.attribute(counter_key_, kDescriptions[kind].id);
    if (kind != kMemory) {
      writer.attribute(count_key_, static_cast<int64_t>(count));
    }
    if (counter.is_scaled) {
      writer.attribute(scaled_key_, 1);
    }
  }
}

bool Counters::mark(const shim::Writer& writer, uint32_t name_id) const {
  const shim_event_record event{SHIM_EVENT_INSTANT, 0, lane_, writer.now(), 0, 0};
  return shim_write_event(writer.raw(), name_id, &event);
}

void Counters::write_failure(const shim::Writer& writer, Kind kind) {
  Counter& counter = counters_[kind];
  if (!std::exchange(counter.is_failure_told, true) && mark(writer, missing_name_)) {
    writer.attribute(counter_key_, kDescriptions[kind].id);
    writer.attribute(cause_key_, kind == kMemory ? shim::libc::error_text(counter.failure)
                                                 : describe_perf_failure(counter.failure));
  }
}

}  // namespace sampler
