// Asks the kernel whether memory can be read. Signal-safe.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>

namespace shim::modules {

// Of the word at that address, and so of its page. The kernel reads the mask before it refuses the
// request, so this changes nothing.
inline bool is_readable(uintptr_t address) {
  constexpr int kNoSuchRequest = -1;
  const int error_number = errno;
  errno = 0;  // for address 0, which is no mask
  syscall(SYS_rt_sigprocmask, kNoSuchRequest, address, nullptr, sizeof(uint64_t));
  const bool was_read = errno == EINVAL;
  errno = error_number;
  return was_read;
}

}  // namespace shim::modules
