// The machine's part of ELF: its type, its relocations and its PLT stubs.
#pragma once

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace shim::arch {

inline bool is_for_this_machine(const Elf64_Ehdr& header) {
  return header.e_ident[EI_DATA] == ELFDATA2LSB && header.e_machine == EM_X86_64;
}

inline std::string name_of_other_machine(uint16_t machine) {
  return machine == EM_AARCH64 ? "AArch64" : "ELF machine " + std::to_string(machine);
}

inline bool fills_got_slot(uint64_t relocation_type) {
  return relocation_type == R_X86_64_JUMP_SLOT || relocation_type == R_X86_64_GLOB_DAT;
}

// In the GOT, or in a pointer among the data.
inline bool stores_address(uint64_t relocation_type) {
  return fills_got_slot(relocation_type) || relocation_type == R_X86_64_64;
}

// Some linkers leave the size unsaid.
inline uint64_t plt_stub_bytes(uint64_t stated_bytes) { return stated_bytes == 8 ? 8 : 16; }

// The address that a stub's `jmp *offset(%rip)` reads, or 0. Other instructions may come first.
inline uint64_t slot_of_plt_stub(std::string_view code, uint64_t start) {
  constexpr std::string_view kJump = "\xFF\x25";
  int32_t offset = 0;
  const size_t jump = code.find(kJump);
  const size_t end = jump + kJump.size() + sizeof offset;
  if (jump == std::string_view::npos || end > code.size()) {
    return 0;
  }
  std::memcpy(&offset, &code[jump + kJump.size()], sizeof offset);
  return start + end + static_cast<uint64_t>(offset);
}

}  // namespace shim::arch
