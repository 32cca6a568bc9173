// An array that never calls malloc: hooks run in signal handlers, and the scan while stopped
// threads hold the allocator's locks.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <shim/arch/cpu.hpp>
#include <shim/support/blocked_signals.hpp>
#include <shim/support/memory.hpp>
#include <utility>

namespace leak_checker {

using shim::arch::kPageBytes;

// Zeroed, and again so in a forked child, which must not inherit the parent's handles.
inline void* map_memory(size_t bytes) {
  void* memory = shim::map_unlocked(bytes);
  if (memory == nullptr) {
    throw std::bad_alloc();
  }
  madvise(memory, bytes, MADV_WIPEONFORK);
  return memory;
}

// Of plain data.
template <class Item>
class MappedArray {
 public:
  MappedArray() = default;
  explicit MappedArray(size_t zeroed_items) {
    reserve(zeroed_items);
    size_ = zeroed_items;
  }
  MappedArray(const MappedArray&) = delete;
  MappedArray& operator=(const MappedArray&) = delete;
  ~MappedArray() {
    if (items_ != nullptr) {
      munmap(items_, capacity_ * kItemBytes);
    }
  }

  void swap(MappedArray& other) {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  Item* begin() const { return items_; }
  Item* end() const { return items_ + size_; }
  Item& operator[](size_t index) const { return items_[index]; }
  Item& back() const { return items_[size_ - 1]; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  Item& push_back(const Item& item) {
    if (size_ == capacity_) {
      reserve(std::max(2 * capacity_, kPageBytes / kItemBytes + 1));
    }
    return items_[size_++] = item;
  }

  // For one that is used all over.
  void use_huge_pages() const { madvise(items_, capacity_ * kItemBytes, MADV_HUGEPAGE); }

  void shrink_to(size_t size) { size_ = size; }

 private:
  // NOLINTNEXTLINE(bugprone-sizeof-expression): an item may be a pointer
  static constexpr size_t kItemBytes = sizeof(Item);

  void reserve(size_t capacity) {
    const shim::BlockedSignals blocked;
    const size_t bytes = capacity * kItemBytes;
    void* memory = items_ == nullptr
                       ? map_memory(bytes)
                       : mremap(items_, capacity_ * kItemBytes, bytes, MREMAP_MAYMOVE);
    if (memory == MAP_FAILED) {
      throw std::bad_alloc();
    }
    items_ = static_cast<Item*>(memory);
    capacity_ = capacity;
  }

  Item* items_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace leak_checker
