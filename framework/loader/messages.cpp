// By system calls, which are neither intercepted nor cancellation points.
#include "loader/messages.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <shim/support/libc.hpp>
#include <utility>

#include "base/raw_file.hpp"

namespace shim {
namespace {

void (*diverted_to)(std::string_view subject, std::string_view message) = nullptr;
FileIdentity standard_error;
const char* messages_path = nullptr;
bool keeps_quiet = false;

// Null unless the run's folder goes when its first process ends.
const char* passing_folder = nullptr;
const char* final_folder = nullptr;
bool is_folder_named = false;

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
  const long bytes = TEMP_FAILURE_RETRY(syscall(SYS_writev, descriptor, line.data(), count));
  const bool is_written = bytes >= 0;
  own_io_bytes += is_written ? static_cast<uint64_t>(bytes) : 0;
  if (const int cause = errno; !is_written && (cause == EPIPE || cause == EFBIG)) {
    const timespec at_once{};
    syscall(SYS_rt_sigtimedwait, &ours, nullptr, &at_once, sizeof(uint64_t));
    errno = cause;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return is_written;
}

bool append_line(const char* path, mode_t mode, std::initializer_list<std::string_view> pieces) {
  const long descriptor =
      syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, mode);
  if (descriptor < 0) {
    return false;
  }
  const bool is_written = write_without_signals(descriptor, pieces);
  syscall(SYS_close, descriptor);
  return is_written;
}

// Apart, so that other lines need little stack.
[[gnu::noinline]] bool append_late_line(std::string_view path, mode_t mode,
                                        std::initializer_list<std::string_view> pieces) {
  const std::string_view rest = path.substr(std::min(std::strlen(passing_folder), path.size()));
  if (!path.starts_with(passing_folder) || !rest.starts_with('/') ||
      access_error(passing_folder, F_OK) != ENOENT) {
    errno = ENOENT;
    return false;
  }
  FixedText<PATH_MAX> place;
  for (const char* letter = final_folder; *letter != '\0'; ++letter) {
    // A working directory that is gone is not made again.
    if (*letter == '/' && is_folder_named) {
      syscall(SYS_mkdirat, AT_FDCWD, place.c_str(), 0777);
    }
    place.add({letter, 1});
  }
  syscall(SYS_mkdirat, AT_FDCWD, final_folder, 0700);
  place.add(rest);
  return append_line(place.c_str(), mode, pieces);
}

void print_plainly(std::string_view subject, std::string_view message) {
  const std::initializer_list<std::string_view> line{"shim: ", subject, subject.empty() ? "" : ": ",
                                                     message};
  if (keeps_quiet) {
    append_line(messages_path, 0600, line);
  } else if (subject.empty()) {
    write_line(nullptr, line);
  } else {
    write_plugin_line(nullptr, line);
  }
}

// Line breaks and tabs are the plugin's layout.
template <class Put>
void escape_message(std::string_view message, Put put) {
  escape_controls(message, [&put](std::string_view piece) {
    put(piece == "\\x0a" ? "\n" : piece == "\\x09" ? "\t" : piece);
  });
}

bool has_controls(std::string_view message) {
  size_t bytes = 0;
  escape_message(message, [&bytes](std::string_view piece) { bytes += piece.size(); });
  return bytes != message.size();
}

// Apart, so that other messages need little stack.
[[gnu::noinline]] void print_escaped(std::string_view subject, std::string_view message) {
  FixedText<2048> text;
  escape_message(message, [&text](std::string_view piece) { text.add(piece); });
  print_plainly(subject, text);
}

}  // namespace

void guard_standard_error(const Plan& plan) {
  standard_error = plan.standard_error;
  keeps_quiet = plan.is_quiet;
  // Each attach has another, and a thread may still be using the last.
  static const char* earlier_path = nullptr;
  std::free(const_cast<char*>(std::exchange(earlier_path, messages_path)));
  messages_path = strdup((plan.run_directory / kMessagesName).c_str());
}

void expect_folder_to_pass(const Plan& plan) {
  passing_folder = strdup(plan.run_directory.c_str());
  final_folder = strdup(plan.final_directory().c_str());
  is_folder_named = plan.destination.empty();
}

void divert_messages(void (*listener)(std::string_view subject, std::string_view message)) {
  diverted_to = listener;
}

void print_message(std::string_view subject, std::string_view message) {
  if (diverted_to != nullptr) {
    diverted_to(subject, message);
  } else if (has_controls(message)) {
    print_escaped(subject, message);
  } else {
    print_plainly(subject, message);
  }
}

void write_line_for_user(std::initializer_list<int64_t> holders, std::string_view line) {
  const auto write_if_wanted = [line](long descriptor) {
    const bool is_written = descriptor >= 0 &&
                            FileIdentity::of(static_cast<int>(descriptor)) == standard_error &&
                            write_without_signals(descriptor, {line});
    syscall(SYS_close, descriptor);
    return is_written;
  };
  for (const int64_t holder : holders) {
    if (holder == 0 || FileIdentity::of(STDERR_FILENO) == standard_error) {
      break;
    }
    // A copy shares the holder's position in a file, but taking one is not always allowed.
    const long handle = syscall(libc::kPidfdOpen, holder, 0);
    const long copy = syscall(libc::kPidfdGetfd, handle, STDERR_FILENO, 0);
    syscall(SYS_close, handle);
    if (write_if_wanted(copy >= 0 ? copy
                                  : syscall(SYS_openat, AT_FDCWD,
                                            FixedText<40>("/proc/", holder, "/fd/2").c_str(),
                                            O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK))) {
      return;
    }
  }
  write_line(nullptr, {line});
}

bool write_line(const char* path, std::initializer_list<std::string_view> pieces) {
  if (path == nullptr &&
      (messages_path == nullptr || FileIdentity::of(STDERR_FILENO) == standard_error)) {
    return write_without_signals(STDERR_FILENO, pieces);
  }
  return path != nullptr ? append_line(path, 0666, pieces)
                         : append_line(messages_path, 0600, pieces);
}

bool write_plugin_line(const char* path, std::initializer_list<std::string_view> pieces) {
  return write_line(path, pieces) || (errno == ENOENT && passing_folder != nullptr &&
                                      append_late_line(path != nullptr ? path : messages_path,
                                                       path != nullptr ? 0666 : 0600, pieces));
}

}  // namespace shim
