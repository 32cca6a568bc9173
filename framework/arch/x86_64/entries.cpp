#include "arch/entries.hpp"

#include <cstring>

extern "C" {
[[gnu::used, gnu::visibility("hidden")]] bool (*shim_quick_entry_hook)(shim::arch::EntryCall&);
[[gnu::used, gnu::visibility("hidden")]] void (*shim_slow_entry_hook)(shim::arch::EntryCall&);
[[gnu::visibility("hidden")]] void shim_before_prologue();
[[gnu::visibility("hidden")]] void shim_after_prologue();
}

static_assert(offsetof(shim::arch::EntryCall, site) == 80);

__asm__(R"(.pushsection .text
.macro shim_entry_hook name, frame
.balign 16
.type \name, @function
\name:
  .cfi_startproc
  endbr64
  push \frame
  .cfi_adjust_cfa_offset 8
  .irp register, r11, r10, rax, r9, r8, rcx, rdx, rsi, rdi
    push %\register
    .cfi_adjust_cfa_offset 8
  .endr
  mov %rsp, %rdi
  call *shim_quick_entry_hook(%rip)
  test %al, %al
  jnz 1f
  mov %rsp, %rdi
  mov shim_slow_entry_hook(%rip), %r11
  call shim_keep_vectors
1:
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11
    pop %\register
    .cfi_adjust_cfa_offset -8
  .endr
  add $8, %rsp
  .cfi_adjust_cfa_offset -8
  ret
  .cfi_endproc
.size \name, . - \name
.endm

shim_entry_hook shim_before_prologue, $0
shim_entry_hook shim_after_prologue, %rbp
.popsection)");

namespace shim::arch {
namespace {

constexpr uint64_t kJumpMask = (uint64_t{1} << 8 * kJumpBytes) - 1;

// Of one instruction, or 0.
size_t bytes_of_nop(std::string_view code) {
  const size_t prefixes = code.find_first_not_of("\x66\x2E");
  const std::string_view rest = prefixes < code.size() ? code.substr(prefixes) : "";
  if (rest.starts_with('\x90')) {
    return prefixes + 1;
  }
  if (rest.size() < 3 || !rest.starts_with("\x0F\x1F")) {
    return 0;
  }
  // It names an address, with an index or not, and with an offset of 0, 1 or 4 bytes.
  const auto form = static_cast<uint8_t>(rest[2]);
  const size_t offset_bytes = form >> 6 == 1 ? 1 : form >> 6 == 2 ? 4 : 0;
  const size_t bytes = prefixes + 3 + ((form & 7) == 4 ? 1 : 0) + offset_bytes;
  return (form & 0x3B) == 0 && form >> 6 != 3 && bytes <= code.size() ? bytes : 0;
}

char* put_relative(char* place, std::string_view opcode, const void* target) {
  place += opcode.copy(place, opcode.size());
  const auto distance = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(target) -
                                              reinterpret_cast<uintptr_t>(place + 4));
  std::memcpy(place, &distance, sizeof distance);
  return place + sizeof distance;
}

}  // namespace

void set_entry_hooks(bool (*quickly)(EntryCall&), void (*slowly)(EntryCall&)) {
  shim_quick_entry_hook = quickly;
  shim_slow_entry_hook = slowly;
}

Function hook_before_prologue() { return shim_before_prologue; }
Function hook_after_prologue() { return shim_after_prologue; }

// It pushes -8(%r10) or -8(%r13), and then the frame pointer.
bool may_realign(std::string_view prologue) {
  return prologue.find("\x41\xFF\x72\xF8\x55") != std::string_view::npos ||
         prologue.find("\x41\xFF\x75\xF8\x55") != std::string_view::npos;
}

size_t bytes_of_nops(std::string_view code, size_t enough) {
  size_t bytes = 0;
  for (size_t next = 0; bytes < enough && (next = bytes_of_nop(code.substr(bytes))) != 0;) {
    bytes += next;
  }
  return bytes;
}

size_t bytes_of_landing_mark(std::string_view code) {
  return code.starts_with("\xF3\x0F\x1E\xFA") ? 4 : 0;
}

uint64_t with_jump(uint64_t word, uintptr_t site, uintptr_t target) {
  return (word & ~kJumpMask) | (((target - site - kJumpBytes) << 8 | 0xE9) & kJumpMask);
}

uint64_t without_jump(uint64_t word, uint64_t original) {
  return (word & ~kJumpMask) | (original & kJumpMask);
}

void write_hub(char* hub, const uintptr_t& slot) { put_relative(hub, "\xFF\x25", &slot); }

void write_thunk(char* thunk, const uintptr_t& slot, const char* hub, uintptr_t resumes_at) {
  put_relative(put_relative(put_relative(thunk, "\xFF\x25", &slot), "\xE8", hub), "\xE9",
               reinterpret_cast<const void*>(resumes_at));
}

}  // namespace shim::arch
