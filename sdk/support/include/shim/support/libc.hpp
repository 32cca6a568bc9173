// What glibc 2.28 and its headers lack. Shim uses these with every glibc, so that one build runs on
// all. None allocates, so they serve in a signal handler and after fork.
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <cstring>

namespace shim::libc {

// The same on every processor.
constexpr long kPidfdOpen = 434;
constexpr long kClone3 = 435;
constexpr long kCloseRange = 436;
constexpr long kPidfdGetfd = 438;
constexpr long kEpollPwait2 = 441;
constexpr int kPopulateWrite = 23;  // for madvise

// What the kernel puts on a stack for a signal. One that does not say has no more than AVX-512.
inline size_t signal_frame_bytes() {
  constexpr unsigned long kMinimumSignalStack = 51;
  const int error_number = errno;
  const size_t bytes = getauxval(kMinimumSignalStack);
  errno = error_number;
  return bytes != 0 ? bytes : 4096;
}

inline pid_t gettid() { return static_cast<pid_t>(syscall(SYS_gettid)); }

inline int tgkill(pid_t process, pid_t thread, int signal) {
  return static_cast<int>(syscall(SYS_tgkill, process, thread, signal));
}

// Calls `visit(const char*)` with each name but "." and "..". Returns whether all were read.
template <class Visit>
bool for_each_name_in(int folder, Visit visit) {
  alignas(dirent64) std::array<char, 512> entries{};
  long bytes = 0;
  while ((bytes = syscall(SYS_getdents64, folder, entries.data(), entries.size())) > 0) {
    for (const char* entry = entries.data(); entry < entries.data() + bytes;
         entry += reinterpret_cast<const dirent64*>(entry)->d_reclen) {
      const char* name = entry + offsetof(dirent64, d_name);
      if (std::strcmp(name, ".") != 0 && std::strcmp(name, "..") != 0) {
        visit(name);
      }
    }
  }
  return bytes == 0;
}

// The same for a folder of /proc whose names are numbers.
template <class Visit>
bool for_each_number_in(int folder, Visit visit) {
  return for_each_name_in(folder, [&visit](const char* name) {
    visit(static_cast<int>(std::strtol(name, nullptr, 10)));
  });
}

inline void closefrom(int first) {
  if (syscall(kCloseRange, first, ~0U, 0) == 0) {
    return;
  }
  close(first);  // so that there is room for the next
  const int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY);
  const bool is_listed = for_each_number_in(folder, [&](int descriptor) {
    if (descriptor >= first && descriptor != folder) {
      close(descriptor);
    }
  });
  close(folder);
  for (long left = is_listed ? 0 : sysconf(_SC_OPEN_MAX); left-- > first;) {
    close(static_cast<int>(left));
  }
}

// As "SEGV". Null for a real-time signal.
inline const char* signal_name(int number) {
  static constexpr std::array<const char*, 32> kNames{
      nullptr, "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1",
      "SEGV",  "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN",
      "TTOU",  "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS"};
  static_assert(SIGBUS == 7 && SIGCHLD == 17 && SIGSYS == 31);
  return static_cast<size_t>(number) < kNames.size() ? kNames[static_cast<size_t>(number)]
                                                     : nullptr;
}

// Null before glibc 2.32.
[[gnu::weak, gnu::visibility("default")]] const char* untranslated_error(int) noexcept
    __asm__("strerrordesc_np");

// Before glibc 2.32 it may be translated, which takes the lock of the locale.
inline const char* error_text(int number) {
  const char* text = untranslated_error != nullptr ? untranslated_error(number) : nullptr;
  return text != nullptr ? text : std::strerror(number);
}

}  // namespace shim::libc
