// A hash table in mapped memory.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>

#include "mapped_array.hpp"

namespace leak_checker {

constexpr uint64_t kScatter = 0x9E3779B97F4A7C15;

// An Entry is plain data with a `uint64_t key`, which is 0 in an empty slot, and `is_needed()`.
// Entries that are not needed are dropped when there are many.
template <class Entry>
class HashTable {
 public:
  Entry* find(uint64_t key) const {
    Entry* entry = slots_.empty() ? nullptr : &slot_of(key);
    return entry != nullptr && entry->key != 0 ? entry : nullptr;
  }

  // Needs no lock, so that the wait for memory can be had outside it.
  void prefetch(uint64_t key) const {
    const uintptr_t shape = shape_.load(std::memory_order_relaxed);
    const uintptr_t shift = shape % 64;
    const uintptr_t slot = shape - shift + (key * kScatter >> shift) * sizeof(Entry);
    __builtin_prefetch(reinterpret_cast<void*>(slot), 1);
    __builtin_prefetch(reinterpret_cast<void*>(slot + 2 * sizeof(Entry) - 1), 1);
  }

  // A new entry is zeroed. Earlier ones may move.
  Entry& find_or_add(uint64_t key) {
    if (used_ >= slots_.size() / 4 * 3) {
      rebuild();
    }
    Entry& entry = slot_of(key);
    used_ += entry.key == 0 ? 1 : 0;
    entry.key = key;
    return entry;
  }

  // With the empty ones.
  const MappedArray<Entry>& slots() const { return slots_; }

 private:
  static constexpr size_t kFewestSlots = 256;
  static constexpr size_t kUnneededAlwaysKept = 1 << 16;

  Entry& slot_of(uint64_t key) const {
    const size_t mask = slots_.size() - 1;
    size_t index = key * kScatter >> std::countl_zero(mask);
    while (slots_[index].key != key && slots_[index].key != 0) {
      index = (index + 1) & mask;
    }
    return slots_[index];
  }

  [[gnu::noinline]] void rebuild() {
    const shim::BlockedSignals blocked;
    const auto needed = static_cast<size_t>(std::ranges::count_if(slots_, &Entry::is_needed));
    const bool keeps_all = used_ - needed <= kUnneededAlwaysKept;
    used_ = keeps_all ? used_ : needed;
    MappedArray<Entry> other(std::max({kFewestSlots, slots_.size(), std::bit_ceil(2 * used_)}));
    madvise(other.data(), other.size() * sizeof(Entry), MADV_HUGEPAGE);  // it is used all over
    slots_.swap(other);
    shape_ = reinterpret_cast<uintptr_t>(slots_.begin()) +
             static_cast<uintptr_t>(std::countl_zero(slots_.size() - 1));
    for (const Entry& entry : other) {
      if (entry.key != 0 && (keeps_all || entry.is_needed())) {
        slot_of(entry.key) = entry;
      }
    }
  }

  MappedArray<Entry> slots_;
  size_t used_ = 0;
  std::atomic<uintptr_t> shape_ = 0;  // the slots' address, plus the shift that makes an index
};

}  // namespace leak_checker
