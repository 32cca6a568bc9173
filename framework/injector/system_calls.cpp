#include "injector/system_calls.hpp"

#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include <climits>
#include <shim/support/libc.hpp>

namespace shim::injector {
namespace {

bool is_among(const arch::SystemCall& call, std::initializer_list<int64_t> numbers) {
  return std::ranges::count(numbers, call.number) != 0;
}

uint64_t futex_operation(const arch::SystemCall& call) {
  return call.arguments[1] & static_cast<uint32_t>(FUTEX_CMD_MASK);
}

uint64_t socket_flags(const arch::SystemCall& call) {
  return is_among(call, {SYS_sendmsg, SYS_recvmsg})   ? call.arguments[2]
         : is_among(call, {SYS_sendto, SYS_recvfrom}) ? call.arguments[3]
                                                      : 0;
}

bool receives_all(const arch::SystemCall& call) {
  return is_among(call, {SYS_recvfrom, SYS_recvmsg}) && (socket_flags(call) & MSG_WAITALL) != 0;
}

bool moves_all(const arch::SystemCall& call, pid_t thread) {
  if (!is_among(call, {SYS_write, SYS_writev, SYS_read, SYS_readv})) {
    return is_among(call, {SYS_sendto, SYS_sendmsg, SYS_getrandom}) ||
           (receives_all(call) && (socket_flags(call) & MSG_PEEK) == 0);
  }
  constexpr unsigned kMemoryDevices = 1;  // such as /dev/zero
  struct stat file {};
  return stat(format("/proc/{}/fd/{}", thread, static_cast<int>(call.arguments[0])).c_str(),
              &file) == 0 &&
         (is_among(call, {SYS_write, SYS_writev})
              ? !S_ISREG(file.st_mode) && !S_ISBLK(file.st_mode)
              : S_ISCHR(file.st_mode) && major(file.st_rdev) == kMemoryDevices);
}

std::vector<iovec> buffers_of(const arch::SystemCall& call, const Memory& memory) {
  const auto& arguments = call.arguments;
  if (!is_among(call, {SYS_writev, SYS_readv, SYS_sendmsg, SYS_recvmsg})) {
    const size_t first = call.number == SYS_getrandom ? 0 : 1;
    return {{reinterpret_cast<void*>(arguments.at(first)), arguments.at(first + 1)}};
  }
  msghdr message{};
  message.msg_iov = reinterpret_cast<iovec*>(arguments[1]);
  message.msg_iovlen = arguments[2];
  if (is_among(call, {SYS_sendmsg, SYS_recvmsg})) {
    message = memory.value_at<msghdr>(arguments[1]);
  }
  std::vector<iovec> buffers;
  for (size_t index = 0; index < std::min<size_t>(message.msg_iovlen, IOV_MAX); ++index) {
    buffers.push_back(memory.value_at<iovec>(reinterpret_cast<uintptr_t>(message.msg_iov + index)));
  }
  return buffers;
}

arch::SystemCall call_for(const arch::SystemCall& call, uint64_t start, uint64_t bytes) {
  if (call.number == SYS_getrandom) {
    return {SYS_getrandom, {start, bytes, call.arguments[2]}};
  }
  const int64_t number = is_among(call, {SYS_write, SYS_writev}) ? SYS_write
                         : is_among(call, {SYS_read, SYS_readv}) ? SYS_read
                         : receives_all(call)                    ? SYS_recvfrom
                                                                 : SYS_sendto;
  return {number, {call.arguments[0], start, bytes, socket_flags(call)}};
}

}  // namespace

Repose repose_in(const arch::SystemCall& call) {
  if (call.number < 0) {
    return Repose::kRuns;
  }
  if (call.number == SYS_futex) {
    return futex_operation(call) == FUTEX_WAIT || futex_operation(call) == FUTEX_WAIT_BITSET
               ? Repose::kResumes
               : Repose::kUntouchable;
  }
  if (is_among(call,
               {SYS_nanosleep, SYS_clock_nanosleep, SYS_poll, SYS_ppoll, SYS_select, SYS_pselect6,
                SYS_wait4, SYS_waitid, SYS_pause, SYS_rt_sigsuspend, SYS_restart_syscall, SYS_flock,
                SYS_fcntl, SYS_msgrcv, SYS_mq_timedreceive})) {
    return Repose::kResumes;
  }
  return !receives_all(call) &&
                 is_among(call, {SYS_read, SYS_readv, SYS_recvfrom, SYS_recvmsg, SYS_accept,
                                 SYS_accept4, SYS_epoll_wait, SYS_epoll_pwait, libc::kEpollPwait2,
                                 SYS_rt_sigtimedwait, SYS_semop, SYS_semtimedop})
             ? Repose::kRestarts
             : Repose::kUntouchable;
}

bool waits_for_lock(const arch::SystemCall& call) {
  return call.number == SYS_futex && futex_operation(call) == FUTEX_WAIT;
}

bool may_repeat(const arch::SystemCall& call) {
  return repose_in(call) == Repose::kRestarts ||
         is_among(call, {SYS_write, SYS_writev, SYS_sendto, SYS_sendmsg, SYS_sendmmsg, SYS_recvfrom,
                         SYS_recvmsg, SYS_recvmmsg, SYS_connect, SYS_sendfile, SYS_splice,
                         SYS_io_getevents, SYS_io_uring_enter});
}

std::vector<std::pair<arch::SystemCall, uint64_t>> rest_of(const arch::SystemCall& call,
                                                           uint64_t moved, pid_t thread,
                                                           const Memory& memory) {
  std::vector<std::pair<arch::SystemCall, uint64_t>> rest;
  for (const iovec& buffer :
       moves_all(call, thread) ? buffers_of(call, memory) : std::vector<iovec>()) {
    const uint64_t done = std::min<uint64_t>(moved, buffer.iov_len);
    moved -= done;
    if (const uint64_t bytes = buffer.iov_len - done; bytes != 0) {
      rest.emplace_back(call_for(call, reinterpret_cast<uintptr_t>(buffer.iov_base) + done, bytes),
                        bytes);
    }
  }
  return rest;
}

}  // namespace shim::injector
