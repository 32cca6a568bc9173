#include "arch/errand.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "arch/traced_registers.hpp"

extern "C" {
[[gnu::visibility("hidden")]] extern const char shim_errand_start[];
[[gnu::visibility("hidden")]] extern const char shim_errand_end[];
}

// rbx and the stack pointer hold the errand's address. r12 to r15 keep errno and dlerror's message.
__asm__(R"(.pushsection .rodata.shim_errand, "a"
.set .Lmask, 40
.set .Lregisters, 48
.set .Lerrno_location, 168
.set .Lcreate_thread, 176
.set .Ldetach_thread, 184
.set .Lopen_library, 192
.set .Lfind_symbol, 200
.set .Lloader_error, 208
.set .Lloader_error_offset, 216
.set .Lopen_flags, 224
.set .Lis_thread_free, 232
.set .Lis_done, 240
.set .Lis_thread_back, 248
.set .Lnew_thread, 264
.set .Lthread_failure, 272
.set .Lpatience, 280
.set .Lfunction, 320
.set .Lreply, 384
.set .Llibrary, 1408
.set .Lvectors, 5504
shim_errand_start:
  cld
  fninit
  push $0x1f80
  ldmxcsr (%rsp)
  pop %rax
  call *.Lerrno_location(%rbx)
  mov %rax, %r12
  mov (%r12), %r13d
  mov .Lloader_error_offset(%rbx), %r14
  test %r14, %r14
  jz 1f
  add %r12, %r14
  mov (%r14), %r15
  movq $0, (%r14)
1:
  cmpq $0, .Lcreate_thread(%rbx)
  je 3f
  lea .Lnew_thread(%rbx), %rdi
  xor %esi, %esi
  lea .Lerrand_work(%rip), %rdx
  mov %rbx, %rcx
  call *.Lcreate_thread(%rbx)
  mov %eax, .Lthread_failure(%rbx)
  test %eax, %eax
  jz 2f
  movq $1, .Lis_done(%rbx)
  jmp 4f
2:
  mov .Lnew_thread(%rbx), %rdi
  call *.Ldetach_thread(%rbx)
  jmp 4f
3:
  mov %rbx, %rdi
  call .Lerrand_work
4:
  test %r14, %r14
  jz 5f
  mov %r15, (%r14)
5:
  mov %r13d, (%r12)
  movq $1, .Lis_thread_free(%rbx)

  xor %edi, %edi
  xor %esi, %esi
  lea .Lpatience(%rbx), %rdx
  xor %r10d, %r10d
  mov $271, %eax    # ppoll, since nanosleep would make the kernel forget an interrupted call
  syscall
  mov $2, %edi
  lea .Lmask(%rbx), %rsi
  xor %edx, %edx
  mov $8, %r10d
  mov $14, %eax     # rt_sigprocmask
  syscall
  mov $0xe7, %eax   # all that compiled code uses, up to AVX-512
  xrstor64 .Lvectors(%rbx)
  .set .Lplace, .Lregisters
  .irp name, rax, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15, rbx
    mov .Lplace(%rsp), %\name
    .set .Lplace, .Lplace+8
  .endr
  movq $1, .Lis_thread_back(%rsp)
  iretq

.Lerrand_work:
  endbr64
  push %rbx
  mov %rdi, %rbx
  lea .Llibrary(%rbx), %rdi
  mov .Lopen_flags(%rbx), %rsi
  call *.Lopen_library(%rbx)
  test %rax, %rax
  jz 1f
  mov %rax, %rdi
  lea .Lfunction(%rbx), %rsi
  call *.Lfind_symbol(%rbx)
  test %rax, %rax
  jz 1f
  mov %rbx, %rdi
  call *%rax
1:
  cmpq $0, .Lloader_error(%rbx)
  je 3f
  call *.Lloader_error(%rbx)
  test %rax, %rax
  jz 3f
  cmpb $0, .Lreply(%rbx)
  jne 1b
  xor %ecx, %ecx
2:
  mov (%rax,%rcx), %dl
  mov %dl, .Lreply(%rbx,%rcx)
  inc %ecx
  test %dl, %dl
  jz 1b             # the second time, dlerror frees its message
  cmp $1023, %ecx
  jne 2b
  jmp 1b
3:
  movq $1, .Lis_done(%rbx)
  pop %rbx
  ret
shim_errand_end:
.popsection)");

namespace shim::arch {
namespace {

constexpr std::string_view kCallInstruction = "\x0F\x05";
constexpr uint64_t kNoCall = UINT64_MAX;

static_assert(offsetof(Errand, errno_location) == 168 && offsetof(Errand, is_thread_free) == 232 &&
              offsetof(Errand, patience) == 280 && offsetof(Errand, function) == 320 &&
              offsetof(Errand, vectors) == 5504 && SYS_ppoll == 271 && SYS_rt_sigprocmask == 14);

}  // namespace

std::string_view errand_code() { return {shim_errand_start, shim_errand_end}; }

bool TracedRegisters::read(pid_t thread) {
  return ptrace(PTRACE_GETREGS, thread, nullptr, &general_) == 0;
}

bool TracedRegisters::read_vectors(pid_t thread) {
  vectors_.resize(sizeof(Errand::vectors));
  iovec room{vectors_.data(), vectors_.size()};
  const bool is_read = ptrace(PTRACE_GETREGSET, thread, NT_X86_XSTATE, &room) == 0;
  vectors_.resize(is_read ? room.iov_len : 0);
  return is_read;
}

bool TracedRegisters::write(pid_t thread) const {
  iovec vectors{const_cast<char*>(vectors_.data()), vectors_.size()};
  return ptrace(PTRACE_SETREGS, thread, nullptr, &general_) == 0 &&
         (vectors_.empty() || ptrace(PTRACE_SETREGSET, thread, NT_X86_XSTATE, &vectors) == 0);
}

SystemCall TracedRegisters::call() const {
  return {static_cast<int64_t>(general_.orig_rax),
          {general_.rdi, general_.rsi, general_.rdx, general_.r10, general_.r8, general_.r9}};
}

uintptr_t TracedRegisters::address_of_call() const { return address() - kCallInstruction.size(); }

bool TracedRegisters::aim_at_call(pid_t thread, uintptr_t instruction,
                                  const SystemCall& call) const {
  user_regs_struct aimed = general_;
  aimed.rip = instruction;
  aimed.orig_rax = kNoCall;
  aimed.rax = static_cast<uint64_t>(call.number);
  aimed.rdi = call.arguments[0];
  aimed.rsi = call.arguments[1];
  aimed.rdx = call.arguments[2];
  aimed.r10 = call.arguments[3];
  aimed.r8 = call.arguments[4];
  aimed.r9 = call.arguments[5];
  return ptrace(PTRACE_SETREGS, thread, nullptr, &aimed) == 0;
}

bool TracedRegisters::aim_at_errand(pid_t thread, uintptr_t code, uintptr_t errand) const {
  user_regs_struct aimed = general_;
  aimed.rip = code;
  aimed.orig_rax = kNoCall;
  aimed.rsp = aimed.rbx = errand;
  return ptrace(PTRACE_SETREGS, thread, nullptr, &aimed) == 0;
}

// The kernel will not be there to repeat an interrupted call, so this does what it would.
void TracedRegisters::store_way_back(Errand& errand) const {
  user_regs_struct back = general_;
  if (call().number >= 0 && will_restart(result())) {
    back.rip = address_of_call();
    back.rax = result() == kRestartWithRest ? SYS_restart_syscall : back.orig_rax;
  }
  errand.return_frame = {back.rip, back.cs, back.eflags, back.rsp, back.ss};
  errand.registers = {back.rax, back.rcx, back.rdx, back.rsi, back.rdi, back.rbp, back.r8, back.r9,
                      back.r10, back.r11, back.r12, back.r13, back.r14, back.r15, back.rbx};
  vectors_.copy(errand.vectors.data(), errand.vectors.size());
}

size_t find_system_call(std::string_view code) { return code.find(kCallInstruction); }

bool set_breakpoint(pid_t thread, uintptr_t address) {
  const auto set = [thread](size_t index, uintptr_t value) {
    return ptrace(PTRACE_POKEUSER, thread, offsetof(user, u_debugreg) + index * sizeof value,
                  value) == 0;
  };
  constexpr size_t kControl = 7;
  return address == 0 ? set(kControl, 0) : set(0, address) && set(kControl, 1);
}

}  // namespace shim::arch
