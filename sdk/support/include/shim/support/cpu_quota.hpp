// The share of CPU time that a process's control groups allow it, as in a container.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace shim {

struct CpuQuota {
  int64_t millicpus = 0;  // 0 if there is none
  int64_t group = 0;      // the same for the processes of a host that share it
};

inline std::string text_of_file(const std::string& path) {
  std::string text(8192, 0);
  FILE* file = std::fopen(path.c_str(), "re");
  text.resize(file != nullptr ? std::fread(text.data(), 1, text.size(), file) : 0);
  if (file != nullptr) {
    std::fclose(file);
  }
  return text;
}

// Version 2 has both numbers in one file. "max" and -1 stand for no quota.
inline CpuQuota quota_of_group(const std::string& folder) {
  const std::string numbers = text_of_file(folder + "/cpu.max") +
                              text_of_file(folder + "/cpu.cfs_quota_us") +
                              text_of_file(folder + "/cpu.cfs_period_us");
  char* rest = nullptr;
  const int64_t quota_us = std::strtoll(numbers.c_str(), &rest, 10);
  const int64_t period_us = std::strtoll(rest, nullptr, 10);
  struct stat status {};
  if (quota_us <= 0 || period_us <= 0 || stat(folder.c_str(), &status) != 0) {
    return {};
  }
  return {quota_us * 1000 / period_us, static_cast<int64_t>(status.st_ino)};
}

// The least on the way up from each group in `listing`, which is /proc/self/cgroup. A container's
// own group may be mounted as the root, whatever its name.
inline CpuQuota find_cpu_quota(const std::string& listing, const std::string& mounts) {
  CpuQuota least;
  for (size_t start = 0, end = 0; (end = listing.find('\n', start)) != std::string::npos;
       start = end + 1) {
    const std::string line = listing.substr(start, end - start);
    const size_t first = line.find(':') + 1;
    const size_t second = line.find(':', first);
    const std::string controllers = line.substr(first, second - first);
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) {
      continue;
    }
    const std::string root = controllers.empty() ? mounts : mounts + "/cpu";
    for (std::string path = line.substr(second + 1) + "/"; path.starts_with('/');) {
      path.resize(path.rfind('/'));
      if (const CpuQuota quota = quota_of_group(root + path);
          quota.millicpus != 0 && (least.millicpus == 0 || quota.millicpus <= least.millicpus)) {
        least = quota;
      }
    }
  }
  return least;
}

inline CpuQuota own_cpu_quota() {
  return find_cpu_quota(text_of_file("/proc/self/cgroup"), "/sys/fs/cgroup");
}

}  // namespace shim
