// Cuts each thread's time in a region at its barriers, and compares the threads stretch by stretch.
#pragma once

#include "openmp/profile.hpp"
#include "tools/groups.hpp"

namespace trace_analyzer::openmp {

class Teams {
 public:
  void add(const shim_event& event, Construct construct, const Place* place);
  void finish(Profile& profile);

 private:
  // One thread's part of a stretch.
  struct Share {
    uint64_t key = 0;
    uint64_t region = 0;  // with its process
    uint32_t thread = 0;  // its number in the team
    int64_t work_ns = 0;
    int64_t wait_ns = 0;
    const Place* barrier = nullptr;
    // The longest worksharing construct in it.
    Construct construct = kParallel;
    const Place* place = nullptr;
    int64_t construct_ns = 0;
  };

  // One thread's part of a whole region, with the last stretch. Or else the region itself.
  struct Membership {
    uint64_t key = 0;
    enum : uint8_t { kInside, kArrived, kRegion, kOutermostRegion } state = kInside;
    uint32_t track = 0;
    uint64_t barriers = 0;  // so far
    int64_t start_ns = 0;
    int64_t end_ns = 0;         // of the latest barrier; then, when it came to the closing one
    int64_t late_tasks_ns = 0;  // those that it ran there
    ThreadTimes times;
    Share stretch;
  };

  // What a process has to run its teams on.
  struct Supply {
    int64_t stake_ns() const;

    int64_t cpus = 0;  // 0 if it is not known
    const shim_process* process = nullptr;
    // Of the outermost regions with more threads than CPUs.
    int64_t crowded_ns = 0;
    int64_t crowding_ns = 0;  // what a CPU for each would save, if all only computed
    int64_t alone_ns = 0;     // in which one thread had work left
  };

  Membership& membership_of(const shim_event& event, uint64_t region);
  void add_region(const shim_event& event, uint64_t region, const Place* place);
  void pass_barrier(const shim_event& barrier, const Place* place, Membership& member);
  void compare(std::span<const Share> shares, Profile& profile);
  void close_region(std::span<Membership> parts, Profile& profile);
  const Place*& place_of(uint64_t region);

  std::map<uint32_t, std::vector<Membership>> open_;  // by track
  std::map<uint32_t, Supply> supplies_;               // by process
  Groups<Share> shares_;
  Groups<Membership> memberships_;
  std::map<uint64_t, std::array<const Place*, 256>> region_places_;  // their ids are consecutive
};

}  // namespace trace_analyzer::openmp
