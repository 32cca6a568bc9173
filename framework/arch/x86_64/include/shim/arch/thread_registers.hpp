// The registers of a thread that ptrace has stopped. This is the file for x86-64.
#pragma once

#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/user.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace shim::arch {

// Those that a function keeps for its caller, as DWARF numbers them.
constexpr std::array<int, 6> kCalleeSavedRegisters{3, 6, 12, 13, 14, 15};

struct ThreadRegisters {
  uintptr_t stack_pointer;  // nothing below it is in use
  uintptr_t control_block;
  std::array<uintptr_t, 64> registers;  // all that may hold a pointer
};

inline ThreadRegisters read_stopped_thread(pid_t id) {
  constexpr uintptr_t kRedZoneBytes = 128;
  user_regs_struct general{};
  user_fpregs_struct vectors{};
  ptrace(PTRACE_GETREGS, id, nullptr, &general);
  ptrace(PTRACE_GETFPREGS, id, nullptr, &vectors);
  ThreadRegisters state{general.rsp - kRedZoneBytes, general.fs_base, {}};
  static_assert(sizeof general + sizeof vectors.xmm_space <= sizeof state.registers);
  std::memcpy(mempcpy(state.registers.data(), &general, sizeof general), vectors.xmm_space,
              sizeof vectors.xmm_space);
  return state;
}

// A stop makes a few system calls fail, such as epoll_wait. This has the kernel repeat them.
inline void repeat_interrupted_call(pid_t id) {
  constexpr long kRestartUnlessHandled = -514;
  user_regs_struct general{};
  ptrace(PTRACE_GETREGS, id, nullptr, &general);
  if (static_cast<long>(general.orig_rax) >= 0 && static_cast<long>(general.rax) == -EINTR) {
    ptrace(PTRACE_POKEUSER, id, offsetof(user_regs_struct, rax), kRestartUnlessHandled);
  }
}

}  // namespace shim::arch
