// What the kernel's scheduler knows of a rank, for the facts of its first and last call.
#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <shim/support/cpu_quota.hpp>
#include <string>
#include <vector>

#include "own_work.hpp"

namespace shim::mpi_companion {
namespace {

struct ThreadTimes {
  int64_t wanted_ns() const { return running_ns + ready_ns; }

  pid_t id;
  int64_t running_ns;
  int64_t ready_ns;
};

std::optional<ThreadTimes> times_of_thread(pid_t id) {
  const std::string path = "/proc/self/task/" + std::to_string(id) + "/schedstat";
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    return std::nullopt;
  }
  std::array<char, 80> text{};
  const bool is_read = read(descriptor, text.data(), text.size() - 1) > 0;
  close(descriptor);
  char* rest = nullptr;
  const int64_t running_ns = std::strtoll(text.data(), &rest, 10);
  const int64_t ready_ns = std::strtoll(rest, &rest, 10);
  // A kernel that does not count says that the thread has never had a turn.
  return is_read && std::strtoll(rest, nullptr, 10) != 0
             ? std::optional(ThreadTimes{id, running_ns, ready_ns})
             : std::nullopt;
}

// Libraries keep helper threads, which mostly sleep.
std::vector<ThreadTimes> find_busy_threads() {
  constexpr int64_t kLeastFraction = 5;  // of what the busiest has wanted
  std::vector<ThreadTimes> threads;
  int64_t most_ns = 0;
  if (DIR* folder = opendir("/proc/self/task")) {
    while (const dirent* entry = readdir(folder)) {
      if (const auto times = times_of_thread(static_cast<pid_t>(std::atol(entry->d_name)))) {
        threads.push_back(*times);
        most_ns = std::max(most_ns, times->wanted_ns());
      }
    }
    closedir(folder);
  }
  std::erase_if(threads, [most_ns](const ThreadTimes& thread) {
    return thread.wanted_ns() < most_ns / kLeastFraction;
  });
  return threads;
}

// OpenMP may have tied each thread to a CPU of its own.
std::string list_allowed_cpus() {
  using CpuSet = std::array<cpu_set_t, 8>;
  CpuSet all{};
  for (const ThreadTimes& thread : find_busy_threads()) {
    if (CpuSet own{}; sched_getaffinity(thread.id, sizeof own, own.data()) == 0) {
      CPU_OR_S(sizeof all, all.data(), all.data(), own.data());
    }
  }
  const auto has = [&all](size_t cpu) { return CPU_ISSET_S(cpu, sizeof all, all.data()); };
  std::string list;
  for (size_t cpu = 0; cpu < 8 * sizeof all; ++cpu) {
    if (has(cpu) && (cpu == 0 || !has(cpu - 1))) {
      list += (list.empty() ? "" : ",") + std::to_string(cpu);
    } else if (has(cpu) && !has(cpu + 1)) {
      list += "-" + std::to_string(cpu);
    }
  }
  return list;
}

const CpuQuota& own_quota() {
  const OwnWork own;
  static const CpuQuota quota = own_cpu_quota();
  return quota;
}

}  // namespace
}  // namespace shim::mpi_companion

int64_t shim_mpi_ready_ns() {
  const shim::mpi_companion::OwnWork own;
  const auto times = shim::mpi_companion::times_of_thread(static_cast<pid_t>(syscall(SYS_gettid)));
  return times ? times->ready_ns : -1;
}

int64_t shim_mpi_busy_threads() {
  const shim::mpi_companion::OwnWork own;
  return std::ssize(shim::mpi_companion::find_busy_threads());
}

int64_t shim_mpi_quota_millicpus() { return shim::mpi_companion::own_quota().millicpus; }

int64_t shim_mpi_quota_group() { return shim::mpi_companion::own_quota().group; }

const char* shim_mpi_allowed_cpus() {
  const shim::mpi_companion::OwnWork own;
  static const std::string& list = *new std::string(shim::mpi_companion::list_allowed_cpus());
  return list.empty() ? nullptr : list.c_str();
}
