// Threads that read side by side make names, tracks and frames in no fixed order. This finds the
// indexes that one thread would have given them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace shim {

// For one kind of entry, under the lock of its table.
class Numbering {
 public:
  // The calling thread now reads that process, from its start.
  static void turn_to(uint32_t process) { turn = uint64_t{process} << 40; }

  // For each lookup of an entry, also the one that makes it.
  void meet(uint32_t& index) {
    if (index == count_) {
      ++count_;
      if (is_open_) {
        entries_.push_back({&index, ++turn});
      }
    } else if (is_open_ && index >= first_) {
      uint64_t& first_turn = entries_[index - first_].order;
      first_turn = std::min(first_turn, ++turn);
    }
  }

  // Around a reading by several threads.
  void open() {
    entries_.clear();
    first_ = count_;
    is_open_ = true;
  }
  void close() {
    is_open_ = false;
    std::ranges::sort(entries_, {}, &Entry::order);
    for (size_t place = 0; place < entries_.size(); ++place) {
      entries_[place].order = first_ + place;
    }
  }

  // After that: changes between the indexes that the threads saw and the fixed ones.
  void flip() {
    for (Entry& entry : entries_) {
      entry.order = std::exchange(*entry.index, static_cast<uint32_t>(entry.order));
    }
  }

 private:
  struct Entry {
    uint32_t* index;
    uint64_t order;  // while open, the earliest turn that met it; then its other index
  };

  static inline thread_local uint64_t turn = 0;

  std::vector<Entry> entries_;  // those made while it was open
  uint32_t count_ = 0;
  uint32_t first_ = 0;
  bool is_open_ = false;
};

}  // namespace shim
