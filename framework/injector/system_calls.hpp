// What a stop by ptrace does to each system call.
#pragma once

#include "arch/traced_registers.hpp"
#include "injector/target.hpp"

namespace shim::injector {

// Best first, for a thread that is to be stopped.
enum class Repose {
  kResumes,  // it waits in a call that goes on where it was
  kRuns,
  kRestarts,  // it waits in a call that begins again, with all of any timeout
  kUntouchable
};

Repose repose_in(const arch::SystemCall& call);

// A wait that may be for one of libc's own locks.
bool waits_for_lock(const arch::SystemCall& call);

// Whether the call has done nothing if it fails with EINTR, which it does after any stop.
bool may_repeat(const arch::SystemCall& call);

// For a call that would have waited to move all its bytes, and has moved only so many: the calls
// that move the rest, each with the count that it should return.
std::vector<std::pair<arch::SystemCall, uint64_t>> rest_of(const arch::SystemCall& call,
                                                           uint64_t moved, pid_t thread,
                                                           const Memory& memory);

}  // namespace shim::injector
