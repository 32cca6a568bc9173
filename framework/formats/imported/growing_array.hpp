// A vector of plain items that grows in place. A std::vector would hold a large one twice
// meanwhile.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <utility>

namespace shim::imported {

template <class Item>
class GrowingArray {
  static_assert(std::is_trivially_copyable_v<Item>);

 public:
  GrowingArray() = default;
  GrowingArray(const GrowingArray&) = delete;
  GrowingArray& operator=(const GrowingArray&) = delete;
  ~GrowingArray() { std::free(items_); }

  Item* begin() { return items_; }
  Item* end() { return items_ + size_; }
  const Item* begin() const { return items_; }
  const Item* end() const { return items_ + size_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Item& operator[](size_t index) { return items_[index]; }
  const Item& operator[](size_t index) const { return items_[index]; }

  // Returns the first of the new items, which have no values yet.
  Item* extend(size_t count) {
    if (count > room_ - size_) {
      grow(size_ + count);
    }
    return items_ + std::exchange(size_, size_ + count);
  }

  Item& push_back(Item item) { return *new (extend(1)) Item(item); }
  void cut_to(size_t size) { size_ = size; }

  void free() {
    std::free(std::exchange(items_, nullptr));
    size_ = room_ = 0;
  }

 private:
  [[gnu::noinline]] void grow(size_t least) {
    const size_t room = std::max(least, 2 * room_);
    void* moved = std::realloc(items_, room * sizeof(Item));
    if (moved == nullptr) {
      throw std::bad_alloc();
    }
    items_ = static_cast<Item*>(moved);
    room_ = room;
  }

  Item* items_ = nullptr;
  size_t size_ = 0;
  size_t room_ = 0;
};

}  // namespace shim::imported
