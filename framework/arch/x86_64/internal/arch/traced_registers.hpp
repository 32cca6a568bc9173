// The registers of a thread that ptrace has stopped, to be changed and put back.
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <string>

#include "arch/errand.hpp"

namespace shim::arch {

// The kernel's results for a call that it will repeat.
constexpr int64_t kRestartIfAllowed = -512;
constexpr int64_t kRestartUnlessHandled = -514;
constexpr int64_t kRestartWithRest = -516;

inline bool will_restart(int64_t result) {
  return result <= kRestartIfAllowed && result >= kRestartWithRest;
}

struct SystemCall {
  int64_t number = -1;  // negative for none
  std::array<uint64_t, 6> arguments{};
};

class TracedRegisters {
 public:
  // All of these are false if the thread is gone.
  bool read(pid_t thread);
  bool read_vectors(pid_t thread);
  bool write(pid_t thread) const;

  uintptr_t address() const { return general_.rip; }

  // The one that the thread is returning from.
  SystemCall call() const;
  uintptr_t address_of_call() const;
  int64_t result() const { return static_cast<int64_t>(general_.rax); }
  void set_result(int64_t result) { general_.rax = static_cast<uint64_t>(result); }

  // These change the thread, and not this copy.
  bool aim_at_call(pid_t thread, uintptr_t instruction, const SystemCall& call) const;
  bool aim_at_errand(pid_t thread, uintptr_t code, uintptr_t errand) const;

  void store_way_back(Errand& errand) const;

 private:
  user_regs_struct general_{};
  std::string vectors_;
};

// The offset of an instruction that makes a system call, or npos.
size_t find_system_call(std::string_view code);

// For that thread alone, and with no change to its memory. An address of 0 removes it.
bool set_breakpoint(pid_t thread, uintptr_t address);

}  // namespace shim::arch
