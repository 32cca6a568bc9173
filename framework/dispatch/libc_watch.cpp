#include "dispatch/libc_watch.hpp"

#include <bit>
#include <csetjmp>

#include "dispatch/gate.hpp"
#include "dispatch/invoke.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

// A child of vfork returns first and overwrites the stack, so no frame of ours may lie between it
// and its caller. This turns an open gate cold, which makes the next call ask who it is, and jumps.
#define SHIM_COOLING_STUB(name)                             \
  extern "C" {                                              \
  [[gnu::used]] shim_any_function shim_real_##name;         \
  [[gnu::visibility("hidden")]] void shim_watched_##name(); \
  }                                                         \
  __asm__(".pushsection .text\nshim_watched_" #name         \
          ":\n"                                             \
          "endbr64\n"                                       \
          "mov shim_current@gottpoff(%rip), %r11\n"         \
          "cmpq $1, %fs:(%r11)\n"                           \
          "jne 1f\n"                                        \
          "movq $0, %fs:(%r11)\n"                           \
          "1: jmp *shim_real_" #name "(%rip)\n.popsection")

static_assert(shim::kGateOpen == 1 && shim::kGateCold == 0);
SHIM_COOLING_STUB(vfork);
SHIM_COOLING_STUB(clone);

namespace shim {
namespace {

// glibc stores it rotated, and mixed with a secret in the thread's control block.
uintptr_t stack_pointer_in(const __jmp_buf_tag* buffer) {
  constexpr int kStackPointerIndex = 6;
  uintptr_t secret = 0;
  __asm__("mov %%fs:0x30, %0" : "=r"(secret));
  return std::rotr(static_cast<uintptr_t>(buffer->__jmpbuf[kStackPointerIndex]), 17) ^ secret;
}

template <int Index>
Redirect watch_jump() {
  using Jump = void (*)(__jmp_buf_tag*, int);
  static shim_any_function real = nullptr;
  const Jump watched = [](__jmp_buf_tag* buffer, int value) {
    abandon_stack_below(stack_pointer_in(buffer));
#ifdef __SANITIZE_ADDRESS__
    __asan_handle_no_return();  // behind libc, the sanitizer does not see the jump itself
#endif
    reinterpret_cast<Jump>(real)(buffer, value);
  };
  return {reinterpret_cast<shim_any_function>(watched), &real};
}

}  // namespace

Redirects libc_watch() {
  return {{"vfork", {shim_watched_vfork, &shim_real_vfork}},
          {"clone", {shim_watched_clone, &shim_real_clone}},
          {"longjmp", watch_jump<0>()},
          {"_longjmp", watch_jump<1>()},
          {"siglongjmp", watch_jump<2>()},
          {"__longjmp_chk", watch_jump<3>()}};
}

}  // namespace shim
