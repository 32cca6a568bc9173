// A vector of plain items that grows in place. Unlike a std::vector, it never holds them twice, and
// it can take its memory from the kernel.
#pragma once

#include <algorithm>
#include <cstring>
#include <shim/support/memory.hpp>
#include <type_traits>
#include <utility>

namespace shim {

// Zeroed pages, which may be had in a signal handler.
struct MappedMemory {
  static constexpr size_t kLeastBytes = 4096;

  bool grow_to(size_t wanted) {
    void* moved =
        start == nullptr ? map_unlocked(wanted) : mremap(start, bytes, wanted, MREMAP_MAYMOVE);
    if (moved == nullptr || moved == MAP_FAILED) {
      has_failed = true;
      return false;
    }
    start = moved;
    bytes = wanted;
    return true;
  }

  void release() const { munmap(start, bytes); }

  void* start = nullptr;
  size_t bytes = 0;
  bool has_failed = false;
};

// A Memory is like MappedMemory. It may throw in place of failing, and then needs no has_failed.
template <class Item, class Memory>
class PlainVector {
 public:
  PlainVector() = default;
  explicit PlainVector(size_t size) { extend(size); }
  PlainVector(const PlainVector&) = delete;
  PlainVector& operator=(const PlainVector&) = delete;
  ~PlainVector() {
    static_assert(std::is_trivially_destructible_v<Item>);
    if (memory_.start != nullptr) {
      memory_.release();
    }
  }

  Item* data() const { return static_cast<Item*>(memory_.start); }
  Item* begin() const { return data(); }
  Item* end() const { return data() + size_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Item& operator[](size_t index) const { return data()[index]; }
  Item& back() const { return data()[size_ - 1]; }

  // Whether there has ever been no memory for it.
  bool has_failed() const { return memory_.has_failed; }

  // Returns the first new item, or null if there is no memory. New items hold what the memory held.
  Item* extend(size_t count) {
    if ((size_ + count) * kItemBytes > memory_.bytes && !grow((size_ + count) * kItemBytes)) {
      return nullptr;
    }
    return data() + std::exchange(size_, size_ + count);
  }

  bool reach(size_t size) { return size <= size_ || extend(size - size_) != nullptr; }
  void shrink(size_t size) { size_ = size; }

  void push_back(Item item) {
    if (Item* place = extend(1)) {
      *place = item;
    }
  }

  void append(const void* items, size_t count) {
    if (Item* place = count != 0 ? extend(count) : nullptr) {
      std::memcpy(place, items, count * kItemBytes);
    }
  }

  void swap(PlainVector& other) {
    std::swap(memory_, other.memory_);
    std::swap(size_, other.size_);
  }

  // Empties it, and gives its memory back.
  void free() { PlainVector().swap(*this); }

 private:
  static constexpr size_t kItemBytes = sizeof(Item);  // NOLINT(bugprone-sizeof-expression)

  [[gnu::noinline]] bool grow(size_t least_bytes) {
    return memory_.grow_to(std::max({least_bytes, 2 * memory_.bytes, Memory::kLeastBytes}));
  }

  Memory memory_;
  size_t size_ = 0;
};

template <class Item>
using MappedVector = PlainVector<Item, MappedMemory>;

}  // namespace shim
