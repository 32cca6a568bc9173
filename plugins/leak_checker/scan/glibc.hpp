// What the scan must know of glibc's insides: which memory is free or dead, and so has stale
// pointers. Memory that does not look as expected counts as alive, which can only hide a leak.
#pragma once

#include <optional>

#include "scan/threads.hpp"

namespace leak_checker::glibc {

// A block's header begins this far before it, within the end of the block before.
constexpr uintptr_t kHeaderBytes = 16;

constexpr uintptr_t kArenaHeapBytes = uintptr_t{64} << 20;

// By the address alone, which may be a bad one. 0 for the main heap and most mapped blocks.
inline uintptr_t arena_number(uintptr_t block) {
  constexpr uintptr_t kAboveMainHeap = uintptr_t{0x70} << 40;
  return block < kAboveMainHeap || block % kPageBytes == kHeaderBytes ? 0 : block / kArenaHeapBytes;
}

// Before 2.32, nothing tells a block in a fast bin from one in use, so this turns those bins off.
void keep_free_blocks_recognisable();

// The room of the block at that address, with its header.
uintptr_t chunk_bytes(uintptr_t block);

// Zeroes a new block from `kept_bytes` on, since what its memory held before would pass for
// pointers. Of a large one it does only the beginning.
void clear_new_block(uintptr_t block, uint64_t kept_bytes, uint64_t bytes);

// Where the block's first word leads if the block is on a list of small free ones: to nothing, to
// the next block, or to that one's header.
uintptr_t link_in(uintptr_t block);

// A stretch that malloc has divided into blocks.
struct Heap : Range {
  uintptr_t first_block;

  uintptr_t next_block(uintptr_t block) const { return block + chunk_bytes(block); }

  // False for the free rest at the end.
  bool has_block(uintptr_t block) const;
  bool is_free(uintptr_t block) const;
};

void find_heaps(const Memory& memory, MappedArray<Heap>& heaps);

// The parts of stacks below their pointers, and the stacks that are kept for later threads.
void find_dead_stacks(const Memory& memory, std::span<const ThreadState> threads,
                      MappedArray<Range>& dead);

}  // namespace leak_checker::glibc
