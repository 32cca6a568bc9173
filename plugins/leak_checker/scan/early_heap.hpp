// The heap as it was before the program used it.
#pragma once

#include <malloc.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include <cstdint>
#include <vector>

#include "scan/memory.hpp"

namespace leak_checker {

// Shim's own blocks have stale pointers to memory that it freed as it started, and that the program
// then gets. A word that has not changed since cannot be a pointer to one of the program's blocks.
class EarlyHeap {
 public:
  // Does nothing the second time, or where Shim has come late to a program.
  void remember() {
    constexpr size_t kMostBytes = 4 << 20;
    if (start_ != 0 || __libc_single_threaded == 0) {
      return;
    }
    const size_t bytes = mallinfo2().arena;
    start_ = reinterpret_cast<uintptr_t>(sbrk(0)) - bytes;
    inverted_words_.resize(bytes <= kMostBytes ? bytes / sizeof(uintptr_t) : 0);
    for (size_t index = 0; index < inverted_words_.size(); ++index) {
      inverted_words_[index] = ~word_at(start_ + index * sizeof(uintptr_t));
    }
  }

  bool had(uintptr_t place, uintptr_t word) const {
    const size_t index = (place - start_) / sizeof(uintptr_t);
    return index < inverted_words_.size() && inverted_words_[index] == ~word;
  }

 private:
  uintptr_t start_ = 0;
  std::vector<uintptr_t> inverted_words_;  // so that they are no pointers themselves
};

}  // namespace leak_checker
