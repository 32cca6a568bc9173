// Reads a thread's stack without faulting, wherever wrong unwind tables may lead. Signal-safe.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <shim/arch/cpu.hpp>

#include "runtime/modules/readable.hpp"

namespace shim::stacks {

using modules::is_readable;

// Copies of memory that another thread may unmap at any moment.
class PageCopies {
 public:
  // Zero or false if it cannot be read.
  uintptr_t word_at(uintptr_t address);
  bool read(uintptr_t address, void* to, size_t bytes);

 private:
  static constexpr size_t kPages = 16;

  const char* page_at(uintptr_t start);

  std::array<uintptr_t, kPages> starts_{};
  size_t next_ = 0;
  std::array<std::array<char, arch::kPageBytes>, kPages> pages_;
};

class StackMemory {
 public:
  StackMemory();

  // For another thread's stack.
  explicit StackMemory(PageCopies& copies) : start_(0), bytes_(0), copies_(&copies) {}

  // Zero if it cannot be read.
  [[gnu::no_sanitize_address, gnu::no_sanitize_thread]] uintptr_t word_at(uintptr_t address) {
    const bool is_there =
        address % sizeof(uintptr_t) == 0 && (address - start_ < bytes_ || reach(address));
    if (is_there) [[likely]] {
      return *reinterpret_cast<const uintptr_t*>(address);
    }
    return copies_ != nullptr ? copies_->word_at(address) : 0;
  }

  bool knows(uintptr_t address) const { return address - start_ < bytes_; }

 private:
  bool reach(uintptr_t address);

  // Known to be readable.
  uintptr_t start_;
  uintptr_t bytes_;
  PageCopies* copies_ = nullptr;
};

}  // namespace shim::stacks
