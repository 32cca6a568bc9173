// Code that must leave no frame on the stack.
#pragma once

#include <cstddef>
#include <cstdint>

// Defines the function `stub` and the pointer `target`. The function sets the initial-exec
// thread-local `word` to 0 if it is 1, and jumps to the target with its arguments untouched.
#define SHIM_CLEARING_STUB(stub, word, target) \
  extern "C" {                                 \
  [[gnu::used]] shim::arch::Function target;   \
  [[gnu::visibility("hidden")]] void stub();   \
  }                                            \
  __asm__(".pushsection .text\n" #stub         \
          ":\n"                                \
          "endbr64\n"                          \
          "mov " #word                         \
          "@gottpoff(%rip), %r11\n"            \
          "cmpq $1, %fs:(%r11)\n"              \
          "jne 1f\n"                           \
          "movq $0, %fs:(%r11)\n"              \
          "1: jmp *" #target "(%rip)\n.popsection")

namespace shim::arch {

using Function = void (*)();

// A call through its stub goes to `target`, with the stack and all arguments untouched. While
// `trip` is set, that is called first.
struct Wire {
  Function target;
  void (*trip)(Wire&);
  const void* data;
  int32_t only_for;  // unless it is 0, what the first argument must be to trip the wire
};

constexpr size_t kWireCount = 512;

Wire& wire(size_t index);
Function stub_of_wire(size_t index);

}  // namespace shim::arch
