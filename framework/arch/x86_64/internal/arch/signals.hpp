// What the kernel leaves on the stack for a signal handler.
#pragma once

#include <ucontext.h>

#include <cstdint>

extern "C" [[gnu::visibility("hidden")]] void shim_call_on_stack(void* argument,
                                                                 void (*function)(void*),
                                                                 char* stack_top);

namespace shim::arch {

constexpr uintptr_t kSmallestSignalFrame = 1024;

// Whether the memory at `address` could be a ucontext_t, of code whose stack ended below `limit`.
[[gnu::no_sanitize_address]] inline bool looks_like_signal_context(uintptr_t address,
                                                                   uintptr_t limit) {
  constexpr greg_t kUserCodeSegment = 0x33;
  const mcontext_t& machine = reinterpret_cast<const ucontext_t*>(address)->uc_mcontext;
  const auto interrupted = static_cast<uintptr_t>(machine.gregs[REG_RSP]);
  return (machine.gregs[REG_CSGSFS] & 0xFFFF) == kUserCodeSegment &&
         reinterpret_cast<uintptr_t>(machine.fpregs) - address < kSmallestSignalFrame &&
         interrupted > address && interrupted <= limit;
}

// Where the code goes on, if the signal came as a system call returned, and otherwise 0.
inline uintptr_t end_of_interrupted_system_call(const ucontext_t& context) {
  const greg_t* registers = context.uc_mcontext.gregs;
  return registers[REG_RCX] == registers[REG_RIP] ? static_cast<uintptr_t>(registers[REG_RIP]) : 0;
}

}  // namespace shim::arch
