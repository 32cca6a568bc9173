#include "runtime/dispatch/other_threads.hpp"

#include <poll.h>

#include <cstdlib>
#include <map>
#include <shim/support/libc.hpp>

#include "base/proc.hpp"
#include "base/raw_file.hpp"
#include "capture/format/attachment.hpp"

namespace shim {
namespace {

// Negative if the thread has ended.
int64_t time_on(clockid_t clock) {
  timespec time{};
  return syscall(SYS_clock_gettime, clock, &time) == 0 ? time.tv_sec * 1'000'000'000 + time.tv_nsec
                                                       : -1;
}

// Of the text that follows the label.
uint64_t number_of_thread(pid_t thread, const char* file, std::string_view label, int base) {
  std::vector<char> buffer(16 << 10);
  const std::string_view text =
      RawFile(FixedText<64>("/proc/self/task/", thread, "/", file).c_str(), O_RDONLY)
          .read({buffer.data(), buffer.size() - 1});
  const size_t place = text.find(label);
  return place != std::string_view::npos
             ? std::strtoull(buffer.data() + place + label.size(), nullptr, base)
             : 0;
}

}  // namespace

std::vector<pid_t> own_threads() {
  std::vector<pid_t> threads;
  RawFile("/proc/self/task", O_RDONLY | O_DIRECTORY).list([&threads](const char* name) {
    std::array<char, 16> title{};
    if (!RawFile(FixedText<64>("/proc/self/task/", name, "/comm").c_str(), O_RDONLY)
             .read(title)
             .starts_with(capture::kOnlookerName)) {
      threads.push_back(static_cast<pid_t>(std::strtol(name, nullptr, 10)));
    }
  });
  return threads;
}

// As pthread_getcpuclockid makes it.
clockid_t cpu_clock_of(pid_t thread) {
  constexpr unsigned kOfThreadExactly = 6;
  return static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | kOfThreadExactly);
}

bool await_running_threads() {
  constexpr int64_t kEnoughNs = 100'000;
  constexpr int64_t kLongestNs = 10'000'000'000;
  std::map<pid_t, int64_t> due;
  for (const pid_t thread : own_threads()) {
    due[thread] = time_on(cpu_clock_of(thread)) + kEnoughNs;
  }
  due.erase(libc::gettid());
  const auto has_run = [](const auto& each) {
    return state_of_process(each.first) != 'R' || time_on(cpu_clock_of(each.first)) >= each.second;
  };
  const int64_t end_ns = time_on(CLOCK_MONOTONIC) + kLongestNs;
  for (std::erase_if(due, has_run); !due.empty() && time_on(CLOCK_MONOTONIC) < end_ns;
       std::erase_if(due, has_run)) {
    pause_briefly();
  }
  return due.empty();
}

std::vector<pid_t> threads_deaf_to(int number, const uint64_t* own_mask) {
  const auto has_it = [number](uint64_t mask) { return (mask >> (number - 1) & 1) != 0; };
  std::vector<pid_t> threads = own_threads();
  // libc blocks all signals for a moment, as when it starts a thread.
  for (int look = 0; look < 3 && !threads.empty(); ++look) {
    std::erase_if(threads, [&](pid_t thread) {
      return thread == libc::gettid()
                 ? own_mask == nullptr || !has_it(*own_mask)
                 : !has_it(number_of_thread(thread, "status", "\nSigBlk:", 16)) &&
                       number_of_thread(thread, "syscall", "", 10) != SYS_rt_sigtimedwait;
    });
    pause_briefly();
  }
  return threads;
}

// Not nanosleep, after which the kernel could not resume a borrowed thread's own.
void pause_briefly() {
  timespec time{0, 100'000};
  syscall(SYS_ppoll, nullptr, 0, &time, nullptr, 0);
}

}  // namespace shim
