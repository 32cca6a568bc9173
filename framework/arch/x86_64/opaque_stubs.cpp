#include "arch/opaque_stubs.hpp"

#include <cpuid.h>
#include <dlfcn.h>
#include <sys/mman.h>

#include <cstring>
#include <string_view>

extern "C" {
[[gnu::used, gnu::visibility("hidden")]] shim::arch::StubHooks shim_stub_hooks;
// 0 for fxsave, 1 for xsave and 2 for xsavec.
[[gnu::used, gnu::visibility("hidden")]] int shim_vector_saving;
// 0 if the processor cannot tell which registers are in use, else 1, or 2 with those of AVX-512.
[[gnu::used, gnu::visibility("hidden")]] int shim_vector_moving;
[[gnu::visibility("hidden")]] void shim_stub_entry();
[[gnu::visibility("hidden")]] void shim_stub_exit();
[[gnu::visibility("hidden")]] void shim_stub_return();
}

static_assert(offsetof(shim::arch::StubCall, through) == 72 && sizeof(shim::arch::StubCall) == 96);

// Every register is kept, since a compiler may rely on those that a function of its own leaves
// alone. What lies just below the stack pointer is safe from signals.
__asm__(R"(.pushsection .text
.macro shim_move way, instruction, name, bytes
  .ifc \way, save
    \instruction %\name, .Lplace(%rsp)
  .else
    \instruction .Lplace(%rsp), %\name
  .endif
  .set .Lplace, .Lplace+\bytes
.endm

.macro shim_integers way
  .set .Lplace, 0
  .irp each, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11
    shim_move \way, mov, \each, 8
  .endr
.endm

.macro shim_vectors way
  .set .Lplace, 0
  .irp each, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    shim_move \way, movaps, xmm\each, 16
  .endr
  cmpl $2, shim_vector_moving(%rip)
  jne 9f
  .irp each, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    shim_move \way, vmovdqa64, zmm\each, 64
  .endr
  .irp each, 0, 1, 2, 3, 4, 5, 6, 7
    shim_move \way, kmovq, k\each, 8
  .endr
9:
.endm

.balign 16
.type shim_stub_entry, @function
shim_stub_entry:
  .cfi_startproc
  sub $88, %rsp
  .cfi_def_cfa_offset 96
  shim_integers save
  mov %rsp, %rdi
  call *shim_stub_hooks(%rip)
  test %al, %al
  jz 3f
1:
  shim_integers load
  cmpq $0, 72(%rsp)
  je 2f
  add $96, %rsp
  .cfi_def_cfa_offset 0
  jmp *-24(%rsp)
2:
  .cfi_def_cfa_offset 96
  add $88, %rsp
  .cfi_def_cfa_offset 8
  jmp *-8(%rsp)
3:
  .cfi_def_cfa_offset 96
  mov %rsp, %rdi
  mov shim_stub_hooks+16(%rip), %r11
  call shim_keep_vectors
  jmp 1b
  .cfi_endproc
.size shim_stub_entry, . - shim_stub_entry

.balign 16
.type shim_stub_exit, @function
shim_stub_exit:
  .cfi_startproc
  sub $88, %rsp
  .cfi_def_cfa_offset 96
  shim_integers save
  mov %rsp, %rdi
  call *shim_stub_hooks+8(%rip)
  cmp $1, %al
  jb 2f
  je 1f
  # The function's own return has used up the processor's prediction for this one.
  shim_integers load
  add $96, %rsp
  .cfi_def_cfa_offset 0
  jmp *-8(%rsp)
1:
  .cfi_def_cfa_offset 96
  shim_integers load
  add $88, %rsp
  .cfi_def_cfa_offset 8
shim_stub_return:
  ret
2:
  .cfi_def_cfa_offset 96
  mov %rsp, %rdi
  mov shim_stub_hooks+24(%rip), %r11
  fnstsw %ax
  and $0x3800, %eax   # the top of the x87 stack, which only a result can have moved
  call shim_keep_vectors_and_x87
  jmp 1b
  .cfi_endproc
.size shim_stub_exit, . - shim_stub_exit

# Calls r11 with rdi and the StubVectors. The second is told by eax whether x87 is in use.
.globl shim_keep_vectors
.hidden shim_keep_vectors
.type shim_keep_vectors, @function
shim_keep_vectors:
  .cfi_startproc
  xor %eax, %eax
shim_keep_vectors_and_x87:
  push %rbp
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset %rbp, 0
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  sub $128+2688, %rsp
  and $-64, %rsp
  # Plain moves take a fraction of the time of xsave. They do unless a wide vector may be an
  # argument or a result, or the x87 stack has one.
  test %eax, %eax
  jnz 6f
  cmpl $1, shim_vector_moving(%rip)
  jb 6f
  shim_vectors save
  cmpl $1, shim_vector_moving(%rip)
  je 1f
  # Looking at the upper parts is several times as fast as asking the processor about them.
  vporq %zmm0, %zmm1, %zmm16
  vpternlogq $0xFE, %zmm2, %zmm3, %zmm16
  vpternlogq $0xFE, %zmm4, %zmm5, %zmm16
  vpternlogq $0xFE, %zmm6, %zmm7, %zmm16
  vpternlogq $0xFE, %zmm8, %zmm9, %zmm16
  vpternlogq $0xFE, %zmm10, %zmm11, %zmm16
  vpternlogq $0xFE, %zmm12, %zmm13, %zmm16
  vpternlogq $0xFE, %zmm14, %zmm15, %zmm16
  vptestmq %zmm16, %zmm16, %k0
  kmovw %k0, %eax
  test $0xFC, %al
  jz 2f
  vmovdqa64 16*16(%rsp), %zmm16
  kmovq 16*16+16*64(%rsp), %k0
  jmp 6f
1:
  mov $1, %ecx
  xgetbv
  test $0x44, %al
  jnz 6f
2:
  mov %rsp, %rsi
  call *%r11
  shim_vectors load
  jmp 7f
6:
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    movaps %xmm\number, 16*\number(%rsp)
    movq $0, 128+512+8*\number(%rsp)
  .endr
  mov $0xE7, %eax   # x87, and vectors and masks of all widths
  xor %edx, %edx
  cmpl $1, shim_vector_saving(%rip)
  jb 1f
  je 2f
  xsavec64 128(%rsp)
  jmp 3f
1:
  fxsave64 128(%rsp)
  jmp 3f
2:
  xsave64 128(%rsp)
3:
  emms              # a result may be on the x87 stack
  mov %rsp, %rsi
  call *%r11
  mov $0xE7, %eax
  xor %edx, %edx
  cmpl $0, shim_vector_saving(%rip)
  je 4f
  xrstor64 128(%rsp)
  jmp 5f
4:
  fxrstor64 128(%rsp)
5:
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    movaps 16*\number(%rsp), %xmm\number
  .endr
7:
  leave
  .cfi_def_cfa %rsp, 8
  .cfi_restore %rbp
  ret
  .cfi_endproc
.size shim_keep_vectors, . - shim_keep_vectors
.popsection)");

namespace shim::arch {
namespace {

constexpr uint32_t kCellsAtOnce = 1024;

// Not by __builtin_cpu_supports, whose constructor would question the processor in every process.
// In a virtual machine that is slow.
bool has_avx512bw() {
  constexpr unsigned kItsRegisters = 0xE6;
  std::array<unsigned, 4> words{};
  __cpuid_count(7, 0, words[0], words[1], words[2], words[3]);
  unsigned enabled = 0;
  asm("xgetbv" : "=a"(enabled) : "c"(0) : "edx");
  return (words[1] & bit_AVX512BW) != 0 && (enabled & kItsRegisters) == kItsRegisters;
}

void choose_vector_saving() {
  constexpr unsigned kTellsWhatIsInUse = 1U << 2;
  std::array<unsigned, 4> words{};
  __cpuid(1, words[0], words[1], words[2], words[3]);
  if ((words[2] & bit_OSXSAVE) == 0) {
    return;
  }
  __cpuid_count(0xD, 1, words[0], words[1], words[2], words[3]);
  shim_vector_saving = (words[0] & bit_XSAVEC) != 0 ? 2 : 1;
  if ((words[0] & kTellsWhatIsInUse) != 0) {
    shim_vector_moving = has_avx512bw() ? 2 : 1;
  }
}

// It leaves its arguments alone: they may be those of another unwinder than the one we link.
_Unwind_Reason_Code notice_unwinding(int /*version*/, _Unwind_Action actions,
                                     _Unwind_Exception_Class /*kind*/,
                                     _Unwind_Exception* /*exception*/,
                                     _Unwind_Context* /*context*/) {
  if ((actions & _UA_CLEANUP_PHASE) != 0) {
    shim_stub_hooks.unwind();
  }
  return _URC_CONTINUE_UNWIND;
}

char* put_code(char* place, std::string_view code) { return place + code.copy(place, code.size()); }

char* put_number(char* place, uint32_t number) {
  std::memcpy(place, &number, sizeof number);
  return place + sizeof number;
}

// An instruction whose operand is that word in memory.
char* put_with_operand(char* place, std::string_view code, const void* word) {
  place = put_code(place, code);
  return put_number(place, static_cast<uint32_t>(static_cast<const char*>(word) - (place + 4)));
}

constexpr std::string_view kJumpCode = "\xFF\x25";
constexpr std::string_view kPushCode = "\xFF\x35";

// Code is written ahead, as none may be changed once a thread could be running its page.
template <class Write>
bool prepare_cell(StubRoom::Code& code, uint32_t cell, Write write) {
  if (cell == kCellCount || cell % kCellsAtOnce != 0) {
    return cell < kCellCount;
  }
  for (uint32_t each = cell; each < cell + kCellsAtOnce; ++each) {
    write(code[each].data(), each);
  }
  return mprotect(&code[cell], kCellsAtOnce * kCellBytes, PROT_READ | PROT_EXEC) == 0;
}

}  // namespace

StubRoom* stub_room = nullptr;

void open_stub_room(void* library, const StubHooks& hooks) {
  shim_stub_hooks = hooks;
  choose_vector_saving();
  auto* room = static_cast<StubRoom*>(dlsym(library, "shim_stub_room"));
  madvise(room, sizeof *room, MADV_NOHUGEPAGE);
  room->personality = notice_unwinding;
  room->entry = shim_stub_entry;
  room->exit = shim_stub_exit;
  __atomic_store_n(&stub_room, room, __ATOMIC_RELEASE);
  add_return_cell(1);  // as 0 stands for none
}

Function add_entry_cell(void* function) {
  StubRoom& room = *stub_room;
  const auto write = [&room](char* place, uint32_t cell) {
    place = put_number(put_code(place, "\xC7\x44\x24\xF8"), cell);  // movl $cell, -8(%rsp)
    put_with_operand(place, kJumpCode, &room.entry);
  };
  if (!prepare_cell(room.entry_cells, room.entry_count, write)) {
    return nullptr;
  }
  room.entries[room.entry_count].function = function;
  return reinterpret_cast<Function>(&room.entry_cells[room.entry_count++]);
}

uintptr_t add_return_cell(uintptr_t return_address) {
  StubRoom& room = *stub_room;
  const auto write = [&room](char* place, uint32_t cell) {
    place = put_code(place, "\xFF\x54\x24\xF0");  // call *-16(%rsp)
    place = put_with_operand(place, kPushCode, &room.returns[cell].return_address);
    put_with_operand(place, kJumpCode, &room.exit);
  };
  uint32_t known = 0;
  uint32_t& bucket = bucket_of_return(room, return_address, known);
  if (known == 0 && prepare_cell(room.return_cells, room.return_count, write)) {
    StubRoom::ReturnData& data = room.returns[room.return_count];
    data = {return_address, reinterpret_cast<uintptr_t>(&data) + 1};
    __atomic_store_n(&bucket, room.return_count++, __ATOMIC_RELEASE);
  }
  return find_return_cell(return_address);
}

void* function_of_entry_cell(const void* address) {
  const size_t offset =
      reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(stub_room);
  return stub_room != nullptr && offset < sizeof(StubRoom::Code)
             ? stub_room->entries[offset / kCellBytes].function
             : nullptr;
}

Function return_at_once() { return shim_stub_return; }

}  // namespace shim::arch
