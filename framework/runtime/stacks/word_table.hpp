// A cache whose entries are one word each, so that a reader never sees half of one. 0 is no entry.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace shim::stacks {

template <size_t Size>
struct WordTable : std::array<std::atomic<uint64_t>, Size> {
  void clear() {
    for (std::atomic<uint64_t>& entry : *this) {
      if (entry.load(std::memory_order_relaxed) != 0) {  // untouched pages stay unallocated
        entry.store(0, std::memory_order_relaxed);
      }
    }
  }
};

}  // namespace shim::stacks
