// An array that never calls malloc: hooks run in signal handlers, and the scan while stopped
// threads hold the allocator's locks.
#pragma once

#include <new>
#include <shim/arch/cpu.hpp>
#include <shim/support/blocked_signals.hpp>
#include <shim/support/plain_vector.hpp>

namespace leak_checker {

using shim::arch::kPageBytes;

// Zeroed, and again so in a forked child, which must not inherit the parent's handles.
struct UninheritedMemory : shim::MappedMemory {
  bool grow_to(size_t wanted) {
    const shim::BlockedSignals blocked;
    if (!MappedMemory::grow_to(wanted)) {
      throw std::bad_alloc();
    }
    madvise(start, bytes, MADV_WIPEONFORK);
    return true;
  }
};

// It is never given back.
inline void* map_memory(size_t bytes) {
  UninheritedMemory memory;
  memory.grow_to(bytes);
  return memory.start;
}

template <class Item>
using MappedArray = shim::PlainVector<Item, UninheritedMemory>;

}  // namespace leak_checker
