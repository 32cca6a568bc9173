// Reads a thread's stack without faulting, wherever wrong unwind tables may lead. Signal-safe.
#pragma once

#include <cstdint>

namespace shim::stacks {

bool is_readable(uintptr_t page);

class StackMemory {
 public:
  StackMemory();

  // Zero if it cannot be read.
  [[gnu::no_sanitize_address, gnu::no_sanitize_thread]] uintptr_t word_at(uintptr_t address) {
    const bool is_there =
        address % sizeof(uintptr_t) == 0 && (address - start_ < bytes_ || reach(address));
    return is_there ? *reinterpret_cast<const uintptr_t*>(address) : 0;
  }

 private:
  bool reach(uintptr_t address);

  // Known to be readable.
  uintptr_t start_;
  uintptr_t bytes_;
};

}  // namespace shim::stacks
