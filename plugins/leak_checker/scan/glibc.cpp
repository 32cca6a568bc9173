#include "scan/glibc.hpp"

#include <gnu/libc-version.h>
#include <malloc.h>

#include <cstring>

namespace leak_checker::glibc {
namespace {

constexpr uintptr_t kAlignment = 16;
constexpr uintptr_t kPreviousInUse = 1;
constexpr uintptr_t kLargestListedChunk = 1040;

const bool are_links_disguised = strverscmp(gnu_get_libc_version(), "2.32") >= 0;

uintptr_t round_up(uintptr_t address, uintptr_t step) { return (address + step - 1) / step * step; }

uintptr_t size_word(uintptr_t block) { return word_at(block - sizeof(uintptr_t)); }

bool is_all_readable(const Memory& memory, Range range) {
  while (range.start < range.end) {
    const Mapping* mapping = memory.mapping_of(range.start);
    if (mapping == nullptr || !mapping->is_readable) {
      return false;
    }
    range.start = mapping->end;
  }
  return true;
}

// Whether the sizes lead from there to the end, or to the empty header that closes a full heap.
bool is_first_block(Range range, uintptr_t block) {
  while (block <= range.end && chunk_bytes(block) != 0) {
    if (chunk_bytes(block) % kAlignment != 0 || chunk_bytes(block) > range.bytes()) {
      return false;
    }
    block += chunk_bytes(block);
  }
  return block == range.end || block == range.end + kHeaderBytes;
}

// A heap may begin with its arena's state, whose size differs between releases.
void add_heap(const Memory& memory, Range range, MappedArray<Heap>& heaps) {
  if (!is_all_readable(memory, range)) {
    return;
  }
  for (uintptr_t block = round_up(range.start, kAlignment) + kHeaderBytes;
       block < std::min(range.end, range.start + kPageBytes); block += kAlignment) {
    if ((size_word(block) & kPreviousInUse) != 0 && is_first_block(range, block)) {
      heaps.push_back({range, block});
      return;
    }
  }
}

void add_if_arena_heap(const Memory& memory, uintptr_t start, MappedArray<Heap>& heaps) {
  struct Header {
    uintptr_t arena;
    uintptr_t previous;
    uintptr_t bytes;
    uintptr_t writable_bytes;
  };
  const auto& header = *reinterpret_cast<const Header*>(start);
  if (header.arena != 0 && header.arena % kArenaHeapBytes < kPageBytes &&
      header.previous % kArenaHeapBytes == 0 && header.bytes % kPageBytes == 0 &&
      header.bytes <= header.writable_bytes && header.writable_bytes <= kArenaHeapBytes) {
    add_heap(memory, {start, start + header.bytes}, heaps);
  }
}

// A thread's control block lies at the top of its stack, and points to itself twice.
std::optional<uintptr_t> find_control_block(const Memory& memory, Range stack) {
  constexpr uintptr_t kBlockAlignment = 64;
  std::optional<uintptr_t> found;
  memory.for_each_part(stack, [&found](Range part) {
    for (uintptr_t place = part.start; !found && place < part.end; place += kBlockAlignment) {
      constexpr uintptr_t kCanaryOffset = 0x28;
      const auto own = reinterpret_cast<uintptr_t>(__builtin_thread_pointer());
      if (word_at(place) == place && word_at(place + 2 * sizeof place) == place &&
          word_at(place + kCanaryOffset) == word_at(own + kCanaryOffset)) {
        found = place;
      }
    }
  });
  return found;
}

bool is_guard_of(const Mapping& guard, const Mapping& stack) {
  constexpr uintptr_t kLargestGuard = 1 << 20;
  return guard.is_anonymous && !guard.is_readable && guard.bytes() <= kLargestGuard &&
         guard.end == stack.start && stack.is_anonymous && stack.is_writable;
}

}  // namespace

void keep_free_blocks_recognisable() {
  if (!are_links_disguised) {
    mallopt(M_MXFAST, 0);
  }
}

uintptr_t link_in(uintptr_t block) {
  return word_at(block) ^ (are_links_disguised ? block >> 12 : 0);
}

uintptr_t chunk_bytes(uintptr_t block) { return size_word(block) & ~uintptr_t{7}; }

void clear_new_block(uintptr_t block, uint64_t kept_bytes, uint64_t bytes) {
  constexpr uintptr_t kFreshlyMapped = 2;
  constexpr uint64_t kMostBytes = 128 << 10;
  if (kept_bytes < bytes && (size_word(block) & kFreshlyMapped) == 0) {
    std::memset(reinterpret_cast<void*>(block + kept_bytes), 0,
                std::min(bytes - kept_bytes, kMostBytes));
  }
}

bool Heap::has_block(uintptr_t block) const {
  return block < end && chunk_bytes(block) > kHeaderBytes && next_block(block) <= end;
}

bool Heap::is_free(uintptr_t block) const {
  if ((size_word(next_block(block)) & kPreviousInUse) == 0) {
    return true;
  }
  // Small ones look used to their neighbours, but are linked to others of their size. A link that
  // is not disguised may be the program's own, unless a thread's cache has put its address beside
  // it.
  const auto is_cache = [this](uintptr_t other) {
    return other % kAlignment == 0 && other >= first_block && other < end &&
           (chunk_bytes(other) == 0x250 || chunk_bytes(other) == 0x290);  // before and since 2.30
  };
  if (!are_links_disguised && !is_cache(word_at(block + sizeof block))) {
    return false;
  }
  const uintptr_t link = link_in(block);
  const auto is_alike = [&](uintptr_t other) {
    return other % kAlignment == 0 && other >= first_block && other < end &&
           chunk_bytes(other) == chunk_bytes(block);
  };
  return chunk_bytes(block) <= kLargestListedChunk &&
         (link == 0 || is_alike(link) || is_alike(link + kHeaderBytes));
}

void find_heaps(const Memory& memory, MappedArray<Heap>& heaps) {
  add_heap(memory, memory.heap(), heaps);
  for (const Mapping& mapping : memory.mappings()) {
    if (mapping.is_anonymous && mapping.is_readable && mapping.is_writable) {
      for (uintptr_t start = round_up(mapping.start, kArenaHeapBytes); start < mapping.end;
           start += kArenaHeapBytes) {
        add_if_arena_heap(memory, start, heaps);
      }
    }
  }
}

void find_dead_stacks(const Memory& memory, std::span<const ThreadState> threads,
                      MappedArray<Range>& dead) {
  const auto add_unused_part = [&](Range stack) {
    const auto user = std::ranges::find_if(threads, [stack](const ThreadState& thread) {
      return stack.contains(thread.stack_pointer);
    });
    if (user != threads.end()) {
      dead.push_back({stack.start, user->stack_pointer});
    }
  };
  const Mapping* previous = nullptr;
  for (const Mapping& mapping : memory.mappings()) {
    const bool is_guarded = previous != nullptr && is_guard_of(*previous, mapping);
    previous = &mapping;
    if (mapping.is_main_stack) {
      add_unused_part(mapping);
    } else if (const auto block = is_guarded ? find_control_block(memory, mapping) : std::nullopt) {
      if (std::ranges::count(threads, *block, &ThreadState::control_block) != 0) {
        add_unused_part({mapping.start, *block});
      } else {
        dead.push_back({mapping.start, round_up(*block + 1, kPageBytes)});
      }
    }
  }
}

}  // namespace leak_checker::glibc
