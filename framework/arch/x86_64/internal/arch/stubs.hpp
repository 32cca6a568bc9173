// Code that must leave no frame on the stack.
#pragma once

#include <shim/source.h>

// Defines the function `stub` and the pointer `target`. The function sets the initial-exec
// thread-local `word` to 0 if it is 1, and jumps to the target with its arguments untouched.
#define SHIM_CLEARING_STUB(stub, word, target) \
  extern "C" {                                 \
  [[gnu::used]] shim_any_function target;      \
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
