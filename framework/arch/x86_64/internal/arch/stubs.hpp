// Code that must leave no frame on the stack.
#pragma once

#include <shim/source.h>

#include <array>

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

// Defines `count` functions, which lie SHIM_FLAGGING_STUB_BYTES apart from `stubs` on, and the two
// arrays. Each sets its flag, and jumps to its target with the arguments untouched.
#define SHIM_FLAGGING_STUB_BYTES 32
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names to declare
#define SHIM_FLAGGING_STUBS(stubs, flags, targets, count)     \
  extern "C" {                                                \
  [[gnu::used]] std::array<bool, count> flags;                \
  [[gnu::used]] std::array<shim_any_function, count> targets; \
  [[gnu::visibility("hidden")]] void stubs();                 \
  }                                                           \
  __asm__(".pushsection .text\n.balign 32\n" #stubs           \
          ":\n"                                               \
          ".set .Lslot, 0\n"                                  \
          ".rept " #count                                     \
          "\nendbr64\n"                                       \
          "movb $1, " #flags                                  \
          "+.Lslot(%rip)\n"                                   \
          "jmp *" #targets                                    \
          "+8*.Lslot(%rip)\n"                                 \
          ".balign 32\n"                                      \
          ".set .Lslot, .Lslot+1\n"                           \
          ".endr\n.popsection")

// The same for one function, which sets its flag only if its first argument is io_uring_setup's
// number.
#define SHIM_IO_URING_STUB(stub, flag, target) \
  extern "C" {                                 \
  [[gnu::used]] bool flag;                     \
  [[gnu::used]] shim_any_function target;      \
  [[gnu::visibility("hidden")]] void stub();   \
  }                                            \
  __asm__(".pushsection .text\n" #stub         \
          ":\n"                                \
          "endbr64\n"                          \
          "cmp $425, %edi\n"                   \
          "jne 1f\n"                           \
          "movb $1, " #flag                    \
          "(%rip)\n"                           \
          "1: jmp *" #target "(%rip)\n.popsection")
// NOLINTEND(bugprone-macro-parentheses)
