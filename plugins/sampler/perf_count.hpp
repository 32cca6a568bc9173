// A hardware counter's value, from its event's page.
#pragma once

#include <linux/perf_event.h>
#include <shim/writer.h>

#include <atomic>
#include <shim/arch/cpu.hpp>

namespace sampler {

struct Count {
  uint64_t value;
  bool is_scaled;  // up to the whole time, as it had to share the hardware
};

// As linux/perf_event.h describes it.
inline Count read_count(const volatile perf_event_mmap_page& page) {
  for (;;) {
    const uint32_t version = page.lock;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const uint32_t index = page.index;
    int64_t count = page.offset;
    uint64_t enabled_ns = page.time_enabled;
    uint64_t running_ns = page.time_running;
    // Those two are as of the page's last update.
    if (page.cap_user_time != 0 && enabled_ns != running_ns) {
      __extension__ using Wide = unsigned __int128;
      const uint64_t since_ns =
          page.time_offset +
          static_cast<uint64_t>(Wide{shim_read_counter()} * page.time_mult >> page.time_shift);
      enabled_ns += since_ns;
      running_ns += index != 0 ? since_ns : 0;
    }
    if (index != 0 && page.cap_user_rdpmc != 0) {
      const int unused_bits = 64 - page.pmc_width;
      const uint64_t raw = shim::arch::read_hardware_counter(index - 1);
      count += static_cast<int64_t>(raw << unused_bits) >> unused_bits;
    }
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (page.lock == version) {
      const double scale =
          running_ns > 0 ? static_cast<double>(enabled_ns) / static_cast<double>(running_ns) : 1;
      return {static_cast<uint64_t>(static_cast<double>(count) * scale), enabled_ns != running_ns};
    }
  }
}

}  // namespace sampler
