// By system calls, which are neither intercepted nor cancellation points.
#include "loader/messages.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace shim {
namespace {

void (*diverted_to)(std::string_view subject, std::string_view message) = nullptr;
FileIdentity standard_error;
const char* messages_path = nullptr;

// A closed pipe or a file size limit must not kill the program for a line that is ours.
bool write_without_signals(long descriptor, std::initializer_list<std::string_view> pieces) {
  std::array<iovec, 8> line{};
  size_t count = 0;
  for (const std::string_view piece : pieces) {
    line.at(count++) = {const_cast<char*>(piece.data()), piece.size()};
  }
  line.at(count++) = {const_cast<char*>("\n"), 1};

  sigset_t ours;
  sigset_t before;
  sigemptyset(&ours);
  sigaddset(&ours, SIGPIPE);
  sigaddset(&ours, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &ours, &before);
  const bool is_written =
      TEMP_FAILURE_RETRY(syscall(SYS_writev, descriptor, line.data(), count)) >= 0;
  if (const int cause = errno; !is_written && (cause == EPIPE || cause == EFBIG)) {
    const timespec at_once{};
    syscall(SYS_rt_sigtimedwait, &ours, nullptr, &at_once, sizeof(uint64_t));
    errno = cause;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return is_written;
}

}  // namespace

void guard_standard_error(const Plan& plan) {
  standard_error = plan.standard_error;
  messages_path = strdup((plan.run_directory / kMessagesName).c_str());
}

void divert_messages(void (*listener)(std::string_view subject, std::string_view message)) {
  diverted_to = listener;
}

void print_message(std::string_view subject, std::string_view message) {
  if (diverted_to != nullptr) {
    diverted_to(subject, message);
  } else {
    write_line(nullptr, {"shim: ", subject, subject.empty() ? "" : ": ", message});
  }
}

bool write_line(const char* path, std::initializer_list<std::string_view> pieces) {
  if (path == nullptr &&
      (messages_path == nullptr || FileIdentity::of(STDERR_FILENO) == standard_error)) {
    return write_without_signals(STDERR_FILENO, pieces);
  }
  const long descriptor = syscall(SYS_openat, AT_FDCWD, path != nullptr ? path : messages_path,
                                  O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (descriptor < 0) {
    return false;
  }
  const bool is_written = write_without_signals(descriptor, pieces);
  syscall(SYS_close, descriptor);
  return is_written;
}

}  // namespace shim
