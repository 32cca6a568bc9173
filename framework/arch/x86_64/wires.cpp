#include <array>

#include "arch/stubs.hpp"

extern "C" {
[[gnu::used, gnu::visibility("hidden")]] std::array<shim::arch::Wire, 512> shim_wires;
[[gnu::visibility("hidden")]] void shim_wire_stubs();
}

static_assert(shim::arch::kWireCount == 512 && sizeof(shim::arch::Wire) == 32);

// Each stub puts its wire's address into r11, which holds no argument.
__asm__(R"(.pushsection .text
.balign 16
shim_wire_stubs:
  .cfi_startproc
  .set .Lwire, 0
  .rept 512
    endbr64
    lea shim_wires+32*.Lwire(%rip), %r11
    jmp 1f
    .balign 16
    .set .Lwire, .Lwire+1
  .endr
1:
  cmpl $0, 24(%r11)
  je 2f
  cmp 24(%r11), %edi
  jne 3f
2:
  cmpq $0, 8(%r11)
  jne 4f
3:
  jmp *(%r11)
4:
  push %rbp
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset %rbp, 0
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  .irp name, rbx, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push %\name
  .endr
  .cfi_offset %rbx, -24
  sub $2048, %rsp
  and $-64, %rsp
  mov $1, %eax
  cpuid
  mov %ecx, %ebx
  fxsave (%rsp)
  bt $27, %ebx      # whether there is xsave, which the wider vectors need
  jnc 5f
  .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    movq $0, 512+8*\word(%rsp)
  .endr
  mov $0x46, %eax   # xmm, ymm and zmm 0 to 15
  xor %edx, %edx
  xsave (%rsp)
5:
  mov %r11, %rdi
  mov 8(%r11), %rax
  test %rax, %rax   # another thread may have tripped it meanwhile
  jz 6f
  call *%rax
6:
  fxrstor (%rsp)
  bt $27, %ebx
  jnc 7f
  mov $0x46, %eax
  xor %edx, %edx
  xrstor (%rsp)
7:
  lea -80(%rbp), %rsp
  .irp name, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbx
    pop %\name
  .endr
  pop %rbp
  .cfi_def_cfa %rsp, 8
  .cfi_restore %rbp
  .cfi_restore %rbx
  jmp *(%r11)
  .cfi_endproc
.popsection)");

namespace shim::arch {

Wire& wire(size_t index) { return shim_wires.at(index); }

Function stub_of_wire(size_t index) {
  constexpr size_t kStubBytes = 16;
  return reinterpret_cast<Function>(reinterpret_cast<uintptr_t>(shim_wire_stubs) +
                                    index * kStubBytes);
}

}  // namespace shim::arch
