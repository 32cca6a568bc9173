// Stands in for the functions of a shared library, which the first call of any of them loads.
// cmake/LateLibraries.cmake writes the one source for each library that includes this.
#pragma once

#include <dlfcn.h>

#include <atomic>
#include <stdexcept>
#include <string>

namespace {

struct LateFunction {
  std::atomic<void*> address;
  const char* name;
  const char* version;  // empty if the library has none
};

// The exception leaves through the stub, as if the function had thrown it.
[[gnu::used]] void* bind(LateFunction& function) asm("shim_late_bind");
void* bind(LateFunction& function) {
  void* library = dlopen(SHIM_LATE_SONAME, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  void* address = library == nullptr          ? nullptr
                  : *function.version == '\0' ? dlsym(library, function.name)
                                              : dlvsym(library, function.name, function.version);
  if (address == nullptr) {
    throw std::runtime_error(std::string("this needs the library " SHIM_LATE_SONAME ": ") +
                             dlerror());
  }
  function.address.store(address, std::memory_order_release);
  return address;
}

}  // namespace

// A first call comes here with its LateFunction in r11. No such function takes a wider vector.
asm(R"(
  .pushsection .text.shim_late_first_call,"ax",@progbits
shim_late_first_call:
  .cfi_startproc
  endbr64
  sub $184,%rsp
  .cfi_adjust_cfa_offset 184
  .irp n,0,1,2,3,4,5,6,7
  movaps %xmm\n,16*\n(%rsp)
  .endr
  .set .Lplace,128
  .irp r,rdi,rsi,rdx,rcx,r8,r9,rax
  mov %\r,.Lplace(%rsp)
  .set .Lplace,.Lplace+8
  .endr
  mov %r11,%rdi
  call shim_late_bind
  mov %rax,%r11
  .irp n,0,1,2,3,4,5,6,7
  movaps 16*\n(%rsp),%xmm\n
  .endr
  .set .Lplace,128
  .irp r,rdi,rsi,rdx,rcx,r8,r9,rax
  mov .Lplace(%rsp),%\r
  .set .Lplace,.Lplace+8
  .endr
  add $184,%rsp
  .cfi_adjust_cfa_offset -184
  jmp *%r11
  .cfi_endproc
  .popsection
)");

// Each has sections of its own, so that the linker keeps only those that are called.
#define SHIM_LATE_FUNCTION(name, version)                                  \
  asm(".pushsection .text.late." name                                      \
      ",\"ax\",@progbits\n"                                                \
      ".globl " name "\n.hidden " name "\n.type " name ",@function\n" name \
      ":\n"                                                                \
      "endbr64\nlea 1f(%rip),%r11\njmp *(%r11)\n"                          \
      ".section .data.late." name                                          \
      ",\"aw\",@progbits\n"                                                \
      ".balign 8\n1: .quad shim_late_first_call,2f,3f\n"                   \
      "2: .asciz \"" name "\"\n3: .asciz \"" version "\"\n.popsection")
