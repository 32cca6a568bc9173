// How far a capture may grow, so that it never takes the space that the program needs.
#pragma once

#include <sys/statfs.h>

#include <algorithm>
#include <cerrno>
#include <optional>

#include "capture/format/format.hpp"
#include "runtime/recorder/run_files.hpp"

namespace shim::capture {

// Each function gives the cause, if a file of `size` may not have `bytes` more.
struct Space {
  // New events stop early, which leaves room for the totals that take their place.
  std::optional<uint32_t> refuse_events(const char* path, uint64_t size, uint64_t bytes) const {
    constexpr uint64_t kMostRoomForTotals = 4 << 20;
    constexpr uint64_t kSmallerThanTotals = 256 << 10;
    const auto is_near = [end = size + bytes](uint64_t limit) {
      return end > limit - std::min(limit / 2, uint64_t{kMostRoomForTotals});
    };
    if (is_near(max_bytes)) {
      return kConfiguredLimit;
    }
    if (is_near(file_size_limit())) {
      return EFBIG;
    }
    return size + bytes > kSmallerThanTotals ? refuse_below(reserve_bytes, path, bytes)
                                             : std::nullopt;
  }

  // The rest may use a part of the reserve: the program itself may have taken the disk that far.
  std::optional<uint32_t> refuse_anything(const char* path, uint64_t bytes) const {
    constexpr uint64_t kAlwaysEnough = 1 << 30;
    return refuse_below(std::min(reserve_bytes / 3 * 2, kAlwaysEnough), path, bytes);
  }

  std::optional<uint32_t> refuse_below(uint64_t floor, const char* path, uint64_t bytes) const {
    struct statfs disk {};
    const bool is_below =
        floor != 0 && ((quota_bytes && *quota_bytes < __atomic_load_n(run_bytes, __ATOMIC_RELAXED) +
                                                          floor + bytes) ||
                       (statfs(path, &disk) == 0 &&
                        disk.f_bavail * static_cast<uint64_t>(disk.f_frsize) < floor + bytes));
    return is_below ? std::optional(kDiskReserve) : std::nullopt;
  }

  void count(uint64_t bytes) const { __atomic_fetch_add(run_bytes, bytes, __ATOMIC_RELAXED); }

  static inline uint64_t own_bytes = 0;

  uint64_t max_bytes = UINT64_MAX;  // of one capture
  uint64_t reserve_bytes = 0;       // that stay free on the disk, and of the quota

  // What a quota left at the start. Asking again would take a descriptor and a system call that
  // seccomp filters punish, so the run's processes count what they take instead.
  std::optional<uint64_t> quota_bytes{};
  uint64_t* run_bytes = &own_bytes;
};

}  // namespace shim::capture
