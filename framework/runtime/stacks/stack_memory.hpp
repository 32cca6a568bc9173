// Reads a thread's stack without faulting, wherever wrong unwind tables may lead. Signal-safe.
#pragma once

#include <array>
#include <cstdint>
#include <shim/arch/cpu.hpp>

namespace shim::stacks {

// Copies of memory that another thread may unmap at any moment.
class PageCopies {
 public:
  uintptr_t word_at(uintptr_t address);

 private:
  static constexpr size_t kPages = 4;

  std::array<uintptr_t, kPages> starts_{};
  size_t next_ = 0;
  std::array<std::array<uintptr_t, arch::kPageBytes / sizeof(uintptr_t)>, kPages> pages_;
};

class StackMemory {
 public:
  StackMemory();

  // For another thread's stack.
  explicit StackMemory(PageCopies& copies) : start_(0), bytes_(0), copies_(&copies) {}

  // Zero if it cannot be read.
  [[gnu::no_sanitize_address, gnu::no_sanitize_thread]] uintptr_t word_at(uintptr_t address) {
    const bool is_readable =
        address % sizeof(uintptr_t) == 0 && (address - start_ < bytes_ || reach(address));
    if (is_readable) [[likely]] {
      return *reinterpret_cast<const uintptr_t*>(address);
    }
    return copies_ != nullptr ? copies_->word_at(address) : 0;
  }

 private:
  bool reach(uintptr_t address);

  // Known to be readable.
  uintptr_t start_;
  uintptr_t bytes_;
  PageCopies* copies_ = nullptr;
};

}  // namespace shim::stacks
