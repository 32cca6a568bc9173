#include "wait_cause.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <shim/waits.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <shim/support/libc.hpp>

namespace sampler {
namespace {

char* put(char* at, std::string_view text, long number) {
  constexpr size_t kMostDigits = 11;
  at = std::ranges::copy(text, at).out;
  return std::to_chars(at, at + kMostDigits, static_cast<int>(number)).ptr;
}

// It does not ask the file system, which may be what hangs.
const char* kind_of_descriptor(pid_t thread_id, uint64_t descriptor) {
  std::array<char, 48> path{};
  put(put(path.data(), "/proc/self/task/", thread_id), "/fd/", static_cast<long>(descriptor));
  struct statx status {};
  syscall(SYS_statx, AT_FDCWD, path.data(), AT_STATX_DONT_SYNC, STATX_TYPE, &status);
  switch (status.stx_mode & S_IFMT) {
    case S_IFIFO:
      return SHIM_FOR_PIPE;
    case S_IFSOCK:
      return SHIM_FOR_SOCKET;
    case S_IFCHR:
      return SHIM_FOR_DEVICE;
    case 0:
      return status.stx_mask != 0 ? SHIM_FOR_POLL : nullptr;  // an eventfd or its like
    default:
      return SHIM_FOR_FILE;
  }
}

// A mutex that others wait for has the value 2, in glibc and in most that are made by hand.
const char* kind_of_futex(uint64_t operation, uint64_t value) {
  const int command = static_cast<int>(operation) & FUTEX_CMD_MASK;
  return command == FUTEX_LOCK_PI || (command == FUTEX_WAIT && static_cast<uint32_t>(value) == 2)
             ? SHIM_FOR_LOCK
             : SHIM_FOR_WAKE_UP;
}

const char* kind_of_poll(uint64_t descriptors) {
  return static_cast<uint32_t>(descriptors) == 0 ? SHIM_FOR_SLEEP : SHIM_FOR_POLL;
}

const char* kind_of_call(const Blockage& blockage, pid_t thread_id) {
  switch (blockage.system_call) {
    case -1:
      return SHIM_FOR_PAGE;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
      return SHIM_FOR_SLEEP;
    case SYS_futex:
      return kind_of_futex(blockage.arguments[1], blockage.arguments[2]);
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_msgrcv:
      return SHIM_FOR_WAKE_UP;
    case SYS_flock:
    case SYS_fcntl:
      return SHIM_FOR_LOCK;
    case SYS_wait4:
    case SYS_waitid:
    case SYS_vfork:
    case SYS_clone:
    case shim::libc::kClone3:
      return SHIM_FOR_CHILD;
    case SYS_poll:
    case SYS_ppoll:
      return kind_of_poll(blockage.arguments[1]);
    case SYS_select:
    case SYS_pselect6:
      return kind_of_poll(blockage.arguments[0]);
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case SYS_io_getevents:
    case SYS_io_uring_enter:
      return SHIM_FOR_POLL;
    case SYS_pause:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
      return SHIM_FOR_SIGNAL;
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_sendto:
    case SYS_sendmsg:
      return SHIM_FOR_SOCKET;
    case SYS_openat:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_getdents64:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_sync:
    case SYS_msync:
      return SHIM_FOR_FILE;
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_sendfile:
    case SYS_splice:
    case SYS_copy_file_range:
    case SYS_ioctl:
      return kind_of_descriptor(thread_id, blockage.arguments[0]);
    default:
      return nullptr;
  }
}

}  // namespace

// The call's number and its arguments, or -1 alone; then the two pointers.
std::optional<Blockage> Blockage::parse(std::string_view text) {
  Blockage blockage;
  std::from_chars_result read = std::from_chars(text.begin(), text.end(), blockage.system_call);
  const auto take = [&](auto& number) {
    if (read.ec == std::errc()) {
      const char* digits = read.ptr + std::min<ptrdiff_t>(3, text.end() - read.ptr);
      read = std::from_chars(digits, text.end(), number, 16);
    }
  };
  if (blockage.system_call >= 0) {
    std::ranges::for_each(blockage.arguments, take);
  }
  take(blockage.stack_pointer);
  take(blockage.address);
  if (read.ec != std::errc() || blockage.address == 0) {
    return std::nullopt;
  }
  blockage.address -= blockage.system_call >= 0 ? 1 : 0;
  return blockage;
}

// At a thread's end the kernel clears its id and wakes that word, as a shared futex.
pid_t Blockage::joined_thread() const {
  return system_call == SYS_futex && (arguments[1] & FUTEX_PRIVATE_FLAG) == 0
             ? static_cast<pid_t>(arguments[2])
             : 0;
}

const char* Blockage::cause(pid_t thread_id, Text& room) const {
  if (const char* kind = kind_of_call(*this, thread_id)) {
    return kind;
  }
  *put(room.data(), "system call ", system_call) = '\0';
  return room.data();
}

}  // namespace sampler
