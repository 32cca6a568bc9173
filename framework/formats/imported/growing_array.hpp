// For what may be most of an import's memory, which a std::vector would hold twice as it grows.
#pragma once

#include <cstdlib>
#include <new>
#include <shim/support/plain_vector.hpp>

namespace shim::imported {

struct HeapMemory {
  static constexpr size_t kLeastBytes = 1;

  bool grow_to(size_t wanted) {
    void* moved = std::realloc(start, wanted);
    if (moved == nullptr) {
      throw std::bad_alloc();
    }
    start = moved;
    bytes = wanted;
    return true;
  }

  void release() const { std::free(start); }

  void* start = nullptr;
  size_t bytes = 0;
};

template <class Item>
using GrowingArray = PlainVector<Item, HeapMemory>;

}  // namespace shim::imported
