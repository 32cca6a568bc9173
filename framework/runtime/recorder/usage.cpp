#include "runtime/recorder/usage.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <string_view>

#include "base/environment.hpp"
#include "base/raw_file.hpp"

namespace shim::capture {
namespace {

int64_t peak_bytes_in(const char* path) {
  constexpr std::string_view kLabel = "\nVmHWM:";
  constexpr size_t kLineBytes = 32;
  const RawFile file(path, O_RDONLY);
  std::array<char, 768> buffer{};
  // Its list of groups may be long.
  for (uint64_t offset = 0;; offset += buffer.size() - kLineBytes) {
    std::string_view text = file.read(buffer, offset);
    if (const size_t place = text.find(kLabel); place <= buffer.size() - kLineBytes) {
      text.remove_prefix(std::min(text.find_first_of("0123456789", place), text.size()));
      int64_t kib = 0;
      return std::from_chars(text.begin(), text.end(), kib).ec == std::errc() ? kib << 10 : -1;
    }
    if (text.size() < buffer.size()) {
      return -1;
    }
  }
}

}  // namespace

int64_t own_cpu_ns() {
  timespec time{};
  return clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time) == 0
             ? time.tv_sec * 1'000'000'000 + time.tv_nsec - cpu_origin_ns
             : -1;
}

// Not ru_maxrss, which begins at the parent's and survives exec.
int64_t own_peak_bytes() {
  // The first is quicker to find, but says nothing once the main thread has ended.
  const int64_t bytes = peak_bytes_in("/proc/self/status");
  return bytes >= 0 ? bytes : peak_bytes_in("/proc/thread-self/status");
}

ProgramFigures figures_of_reaped(int64_t pid, const rusage* usage) {
  ProgramFigures figures{.pid = pid, .parent_pid = getpid(), .ended_unix_ns = now_unix_ns()};
  if (usage == nullptr) {
    return figures;
  }
  figures.cpu_ns = (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1'000'000'000 +
                   (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * 1000;
  // Up to our own peak, and what a child adds before its exec, it may be inherited.
  constexpr int64_t kMarginBytes = 2 << 20;
  if (const int64_t own = own_peak_bytes();
      own >= 0 && (usage->ru_maxrss << 10) > own + kMarginBytes) {
    figures.peak_bytes = usage->ru_maxrss << 10;
  }
  return figures;
}

}  // namespace shim::capture
