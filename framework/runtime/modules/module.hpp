// A program or library as it lies in memory. Where other things may lie between its segments,
// `start` and `end` are those of one piece.
#pragma once

#include <elf.h>

#include <cstdint>
#include <span>

namespace shim::modules {

struct Module {
  bool contains(uintptr_t address) const { return address - start < end - start; }

  // From the address to the end of what its segment has from the file. Empty if it is in none.
  std::span<const uint8_t> bytes_from(uintptr_t address) const {
    for (const Elf64_Phdr& segment : segments) {
      const uintptr_t offset = address - bias - segment.p_vaddr;
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_R) != 0 && offset < segment.p_filesz) {
        return {reinterpret_cast<const uint8_t*>(address), segment.p_filesz - offset};
      }
    }
    return {};
  }

  uintptr_t start = 0;
  uintptr_t end = 0;
  uintptr_t bias = 0;  // what the loader has added to the file's addresses
  std::span<const Elf64_Phdr> segments{};
  uint64_t fingerprint = 0;  // tells it from another module in the same place
};

}  // namespace shim::modules
