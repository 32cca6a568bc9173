// A vector of plain items that takes its memory from the kernel, and so works in a signal handler.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <shim/support/memory.hpp>

namespace shim::capture {

template <class Item>
class MappedVector {
 public:
  MappedVector() = default;
  MappedVector(const MappedVector&) = delete;
  MappedVector& operator=(const MappedVector&) = delete;
  ~MappedVector() {
    if (items_ != nullptr) {
      munmap(items_, bytes_);
    }
  }

  Item* begin() const { return items_; }
  Item* end() const { return items_ + size_; }
  Item* data() const { return items_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Item& operator[](size_t index) const { return items_[index]; }
  Item& back() const { return items_[size_ - 1]; }

  // Whether there has ever been no memory for it.
  bool has_failed() const { return has_failed_; }

  // Returns the first new item, or null. New items are zeros, unless it has been larger before.
  Item* extend(size_t count) {
    if ((size_ + count) * kItemBytes > bytes_ && !map((size_ + count) * kItemBytes)) {
      return nullptr;
    }
    size_ += count;
    return end() - count;
  }

  bool reach(size_t size) { return size <= size_ || extend(size - size_) != nullptr; }
  void shrink(size_t size) { size_ = size; }

  void push_back(const Item& item) {
    if (Item* place = extend(1)) {
      *place = item;
    }
  }

  void append(const void* items, size_t count) {
    if (Item* place = count != 0 ? extend(count) : nullptr) {
      std::memcpy(place, items, count * kItemBytes);
    }
  }

 private:
  static constexpr size_t kItemBytes = sizeof(Item);  // NOLINT(bugprone-sizeof-expression)

  [[gnu::noinline]] bool map(size_t least_bytes) {
    const size_t bytes = std::bit_ceil(std::max<size_t>(least_bytes, 4096));
    void* memory =
        items_ == nullptr ? map_unlocked(bytes) : mremap(items_, bytes_, bytes, MREMAP_MAYMOVE);
    if (memory == nullptr || memory == MAP_FAILED) {
      has_failed_ = true;
      return false;
    }
    items_ = static_cast<Item*>(memory);
    bytes_ = bytes;
    return true;
  }

  Item* items_ = nullptr;
  size_t size_ = 0;
  size_t bytes_ = 0;
  bool has_failed_ = false;
};

}  // namespace shim::capture
