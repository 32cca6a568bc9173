#include "sink.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

namespace call_logger {
namespace {

// A closed pipe or a file size limit must not kill the program for a line that is ours.
bool write_without_signals(long descriptor, std::string_view line) {
  sigset_t ours;
  sigset_t before;
  sigemptyset(&ours);
  sigaddset(&ours, SIGPIPE);
  sigaddset(&ours, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &ours, &before);
  const std::array<iovec, 2> pieces{
      {{const_cast<char*>(line.data()), line.size()}, {const_cast<char*>("\n"), 1}}};
  const bool is_written =
      TEMP_FAILURE_RETRY(syscall(SYS_writev, descriptor, pieces.data(), pieces.size())) >= 0;
  if (!is_written && (errno == EPIPE || errno == EFBIG)) {
    const timespec at_once{};
    syscall(SYS_rt_sigtimedwait, &ours, nullptr, &at_once, sizeof(uint64_t));
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return is_written;
}

}  // namespace

Sink::Sink(const shim::Host& host) : host_(host), path_(host.setting<std::string>("file")) {
  if (!path_.empty() && !path_.starts_with('/')) {
    path_ = std::string(host.run_directory()) + "/" + path_;
  }
  fstat(STDERR_FILENO, &standard_error_);
}

// The program may have closed it, and opened a file of its own under the same number.
bool Sink::is_still_standard_error() const {
  struct stat now {};
  return syscall(SYS_fstat, STDERR_FILENO, &now) == 0 && now.st_dev == standard_error_.st_dev &&
         now.st_ino == standard_error_.st_ino;
}

// By system calls, which are not cancellation points.
void Sink::write(std::string_view line) {
  if (path_.empty()) {
    if (is_still_standard_error()) {
      write_without_signals(STDERR_FILENO, line);
    }
    return;
  }
  const long descriptor =
      syscall(SYS_openat, AT_FDCWD, path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if ((descriptor < 0 || !write_without_signals(descriptor, line)) &&
      !has_complained_.exchange(true)) {
    host_.log("lines are lost: cannot write " + path_ + ": " + strerrordesc_np(errno));
  }
  if (descriptor >= 0) {
    syscall(SYS_close, descriptor);
  }
}

}  // namespace call_logger
