#include "runtime/functions/private_heap.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <clocale>
#include <cstdlib>
#include <cstring>
#include <shim/support/memory.hpp>
#include <utility>

#include "arch/elf.hpp"
#include "arch/signals.hpp"

namespace shim::functions {
namespace {

__attribute__((tls_model("initial-exec"))) thread_local bool is_private = false;

class PrivateHeap {
 public:
  void* allocate(size_t bytes, size_t alignment = kGrain) {
    if (bytes > kLargestBytes || alignment > kLargestBytes) {
      return nullptr;
    }
    alignment = std::max(alignment, kGrain);
    const size_t wanted = std::max(bytes, sizeof(void*)) + alignment;
    const size_t room =
        wanted <= kSmallBytes ? (wanted + kGrain - 1) / kGrain * kGrain : std::bit_ceil(wanted);
    char*& first_free = free_list(room);
    char* start = first_free != nullptr
                      ? std::exchange(first_free, *reinterpret_cast<char**>(first_free))
                      : carve(room);
    if (start == nullptr) {
      return nullptr;
    }
    char* memory = start + alignment - reinterpret_cast<uintptr_t>(start) % alignment;
    header_of(memory) = {start, room};
    return memory;
  }

  void release(void* memory) {
    const Header header = header_of(memory);
    *reinterpret_cast<char**>(header.start) = std::exchange(free_list(header.room), header.start);
  }

  static size_t bytes_of(void* memory) {
    const Header header = header_of(memory);
    return static_cast<size_t>(header.start + header.room - static_cast<char*>(memory));
  }

  // For any thread.
  bool owns(const void* memory) const {
    return std::ranges::any_of(std::span(chunks_.data(), chunk_count_), [memory](Chunk chunk) {
      return reinterpret_cast<uintptr_t>(memory) - chunk.start < chunk.bytes;
    });
  }

 private:
  struct Header {
    char* start;
    size_t room;
  };

  struct Chunk {
    uintptr_t start;
    size_t bytes;
  };

  static constexpr size_t kGrain = sizeof(Header);
  static constexpr size_t kSmallBytes = 1024;
  static constexpr size_t kLargestBytes = size_t{1} << 40;
  static constexpr size_t kFirstChunkBytes = 256 << 10;

  static Header& header_of(void* memory) { return static_cast<Header*>(memory)[-1]; }

  char*& free_list(size_t room) {
    return free_.at(room <= kSmallBytes
                        ? room / kGrain
                        : kSmallBytes / kGrain + static_cast<size_t>(std::countr_zero(room)));
  }

  char* carve(size_t room) {
    if (room > left_) {
      const size_t bytes = std::max(room, kFirstChunkBytes << chunk_count_);
      void* chunk = chunk_count_ < chunks_.size() ? map_unlocked(bytes) : nullptr;
      if (chunk == nullptr) {
        return nullptr;
      }
      chunks_.at(chunk_count_) = {reinterpret_cast<uintptr_t>(chunk), bytes};
      ++chunk_count_;
      next_ = static_cast<char*>(chunk);
      left_ = bytes;
    }
    left_ -= room;
    return std::exchange(next_, next_ + room);
  }

  std::array<char*, kSmallBytes / kGrain + 64> free_{};
  std::array<Chunk, 24> chunks_{};
  std::atomic<size_t> chunk_count_ = 0;
  char* next_ = nullptr;
  size_t left_ = 0;
};

constinit PrivateHeap private_heap;

struct Allocator {
  void* (*malloc)(size_t);
  void* (*calloc)(size_t, size_t);
  void* (*realloc)(void*, size_t);
  void (*free)(void*);
  void* (*aligned_alloc)(size_t, size_t);
  int (*posix_memalign)(void**, size_t, size_t);
};

constinit Allocator usual{};

void* routed_malloc(size_t bytes) {
  return is_private ? private_heap.allocate(bytes) : usual.malloc(bytes);
}

void* routed_calloc(size_t count, size_t size) {
  if (!is_private) {
    return usual.calloc(count, size);
  }
  size_t bytes = 0;
  void* memory =
      __builtin_mul_overflow(count, size, &bytes) ? nullptr : private_heap.allocate(bytes);
  return memory != nullptr ? std::memset(memory, 0, bytes) : nullptr;
}

// Blocks that were freed while their heap could not be used, linked by their first words.
class PendingBlocks {
 public:
  void add(void* block) {
    void* next = first_;
    do {
      std::memcpy(block, &next, sizeof next);
    } while (!first_.compare_exchange_weak(next, block));
  }

  template <class Release>
  void release_all(Release release) {
    for (void* next = first_ != nullptr ? first_.exchange(nullptr) : nullptr; next != nullptr;) {
      release(std::exchange(next, *static_cast<void**>(next)));
    }
  }

 private:
  std::atomic<void*> first_ = nullptr;
};

constinit PendingBlocks pending_private;
constinit PendingBlocks pending_usual;

void routed_free(void* memory) {
  if (memory == nullptr) {
    return;
  }
  if (private_heap.owns(memory)) {
    is_private ? private_heap.release(memory) : pending_private.add(memory);
  } else if (is_private) {
    pending_usual.add(memory);
  } else {
    usual.free(memory);
    pending_usual.release_all(usual.free);
  }
}

// Only its own allocator knows the size of a block.
void* routed_realloc(void* old, size_t bytes) {
  if (old == nullptr ? !is_private : !private_heap.owns(old)) {
    return usual.realloc(old, bytes);
  }
  void* memory = routed_malloc(bytes);
  if (memory != nullptr && old != nullptr) {
    std::memcpy(memory, old, std::min(bytes, PrivateHeap::bytes_of(old)));
    routed_free(old);
  }
  return memory;
}

void* routed_aligned_alloc(size_t alignment, size_t bytes) {
  return is_private ? private_heap.allocate(bytes, alignment)
                    : usual.aligned_alloc(alignment, bytes);
}

int routed_posix_memalign(void** memory, size_t alignment, size_t bytes) {
  if (!is_private) {
    return usual.posix_memalign(memory, alignment, bytes);
  }
  *memory = private_heap.allocate(bytes, alignment);
  return *memory != nullptr ? 0 : ENOMEM;
}

uint64_t route_of(std::string_view name) {
  const auto route = [](std::string_view from, auto* to) {
    return std::pair(from, reinterpret_cast<uint64_t>(to));
  };
  for (const auto& [from, to] : {route("malloc", routed_malloc), route("calloc", routed_calloc),
                                 route("realloc", routed_realloc), route("free", routed_free),
                                 route("aligned_alloc", routed_aligned_alloc),
                                 route("posix_memalign", routed_posix_memalign)}) {
    if (from == name) {
      return to;
    }
  }
  return 0;
}

}  // namespace

bool route_allocations(const LoadedObject& library) {
  if (usual.malloc == nullptr) {
    usual = {malloc, calloc, realloc, free, aligned_alloc, posix_memalign};
  }
  std::vector<Patch> patches;
  for (const auto relocations : {library.data_relocations(), library.call_relocations()}) {
    for (const Elf64_Rela& relocation : relocations) {
      const size_t symbol = ELF64_R_SYM(relocation.r_info);
      if (!arch::stores_address(ELF64_R_TYPE(relocation.r_info)) || !library.is_imported(symbol)) {
        continue;
      }
      if (const uint64_t route = route_of(library.name_of_symbol(symbol))) {
        patches.push_back({reinterpret_cast<void*>(library.base() + relocation.r_offset), route});
      }
    }
  }
  return library.apply(patches);
}

bool run_privately(void (*work)(void*), void* data) {
  constexpr size_t kStackBytes = 1 << 20;  // the demangler needs much
  static char* stack = nullptr;
  stack = stack != nullptr ? stack : static_cast<char*>(map_unlocked(kStackBytes));
  if (stack == nullptr) {
    return false;
  }
  struct Task {
    void (*work)(void*);
    void* data;
    bool is_done;
  } task{work, data, false};
  const auto run = [](void* argument) {
    auto& given = *static_cast<Task*>(argument);
    const locale_t programs = uselocale(newlocale(LC_ALL_MASK, "C", nullptr));  // which is static
    is_private = true;
    pending_private.release_all([](void* block) { private_heap.release(block); });
    try {
      given.work(given.data);
      given.is_done = true;
    } catch (const std::exception&) {
      given.is_done = false;
    }
    is_private = false;
    uselocale(programs);
  };
  shim_call_on_stack(&task, run, stack + kStackBytes);
  return task.is_done;
}

}  // namespace shim::functions
