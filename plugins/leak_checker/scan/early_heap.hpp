// The heap as it was before the program used it.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <optional>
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
    if (start_ != 0) {
      return;
    }
    const auto end = reinterpret_cast<uintptr_t>(sbrk(0));
    start_ = start_while_alone().value_or(end);
    const size_t bytes = end - start_;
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
  // Where the kernel began the heap, unless the process has other threads.
  static std::optional<uintptr_t> start_while_alone() {
    constexpr int kThreads = 20;  // fields of /proc/PID/stat
    constexpr int kHeap = 47;
    std::array<char, 2048> status{};
    const int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    static_cast<void>(!read(file, status.data(), status.size() - 1));
    close(file);
    const auto field = [&status](int number) -> uintptr_t {
      const char* place = std::strrchr(status.data(), ')');
      for (int passed = 2; passed < number && place != nullptr; ++passed) {
        place = std::strchr(place + 1, ' ');
      }
      return place != nullptr ? std::strtoul(place, nullptr, 10) : 0;
    };
    return field(kThreads) == 1 && field(kHeap) != 0 ? std::optional(field(kHeap)) : std::nullopt;
  }

  uintptr_t start_ = 0;
  std::vector<uintptr_t> inverted_words_;  // so that they are no pointers themselves
};

}  // namespace leak_checker
