// The registers and the code patterns that a walk up the stack depends on.
#pragma once

#include <ucontext.h>

#include <algorithm>
#include <bit>
#include <csetjmp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace shim::arch {

// Addresses from this one up are not a program's.
constexpr uintptr_t kAddressLimit = uintptr_t{1} << 47;

// As DWARF numbers them.
constexpr size_t kFramePointerRegister = 6;
constexpr size_t kStackPointerRegister = 7;

// A frame that GCC realigns pushes at most this many registers.
constexpr uintptr_t kMostPushedRegisters = 6;

struct Frame {
  uintptr_t address;  // within the instruction that runs or calls
  uintptr_t stack_pointer;
  uintptr_t frame_pointer;
};

[[gnu::always_inline]] inline uintptr_t stack_pointer() {
  uintptr_t address = 0;
  __asm__("mov %%rsp, %0" : "=r"(address));
  return address;
}

[[gnu::always_inline]] inline Frame current_frame() {
  Frame frame{};
  // The frame pointer first, as an output may be given its register.
  __asm__ volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0"
                   : "=r"(frame.address), "=r"(frame.stack_pointer), "=r"(frame.frame_pointer));
  --frame.address;
  return frame;
}

// The frame that a signal interrupted. `context` is the address of its ucontext_t.
template <class ReadWord>
Frame interrupted_frame(uintptr_t context, ReadWord word_at) {
  const auto saved = [&](uintptr_t index) {
    return word_at(context + offsetof(ucontext_t, uc_mcontext.gregs) + index * sizeof(greg_t));
  };
  return {saved(REG_RIP), saved(REG_RSP), saved(REG_RBP)};
}

// glibc stores it rotated, and mixed with a secret in the thread's control block.
inline uintptr_t stack_pointer_in(const __jmp_buf_tag* buffer) {
  constexpr int kStackPointerIndex = 6;
  uintptr_t secret = 0;
  __asm__("mov %%fs:0x30, %0" : "=r"(secret));
  return std::rotr(static_cast<uintptr_t>(buffer->__jmpbuf[kStackPointerIndex]), 17) ^ secret;
}

inline bool has_code(std::span<const uint8_t> code, size_t offset, std::string_view wanted) {
  return code.size() >= offset + wanted.size() &&
         std::string_view(reinterpret_cast<const char*>(&code[offset]), wanted.size()) == wanted;
}

// Whether the code begins with the call of sigreturn.
inline bool returns_from_signal(std::span<const uint8_t> code) {
  using namespace std::string_view_literals;
  return has_code(code, 0, "\x48\xC7\xC0\x0F\0\0\0\x0F\x05"sv);
}

constexpr uintptr_t kPltStubBytes = 16;

// The words that a PLT stub has on the stack at this offset, or 0 if the code is no such stub.
inline uintptr_t words_in_plt_stub(std::span<const uint8_t> code, uintptr_t offset) {
  constexpr uintptr_t kStubPushEnd = 11;
  if (!has_code(code, 0, "\xFF\x25") || !has_code(code, 6, "h")) {  // its jump and its push
    return 0;
  }
  return offset >= kStubPushEnd ? 2 : 1;
}

}  // namespace shim::arch
