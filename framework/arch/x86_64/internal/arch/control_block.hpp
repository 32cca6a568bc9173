// What the thread pointer must point to, for a thread that libc has not made.
#pragma once

#include <cstddef>
#include <cstdint>

namespace shim::arch {

// Takes zeroed pages, most of which become the thread-local variables. Returns the thread pointer.
inline void* make_control_block(char* memory, size_t bytes) {
  constexpr size_t kBlockBytes = 16 << 10;  // more than glibc's struct pthread
  constexpr size_t kStackGuard = 5;
  auto* block = reinterpret_cast<uintptr_t*>(memory + bytes - kBlockBytes);
  block[0] = block[2] = reinterpret_cast<uintptr_t>(block);
  __asm__("mov %%fs:0x28, %0; mov %%fs:0x30, %1"
          : "=r"(block[kStackGuard]), "=r"(block[kStackGuard + 1]));
  return block;
}

}  // namespace shim::arch
