// What differs between processors, under names that do not. This is the file for x86-64.
#pragma once

#include <cstddef>
#include <cstdint>

namespace shim::arch {

constexpr size_t kPageBytes = 4096;

// In a loop that waits for another thread.
inline void pause() { __builtin_ia32_pause(); }

// The length of that instruction.
constexpr uint64_t kPauseBytes = 2;

// The hardware counter that perf_event_mmap_page.index names, less 1.
inline uint64_t read_hardware_counter(uint32_t number) {
  return __builtin_ia32_rdpmc(static_cast<int>(number));
}

}  // namespace shim::arch
