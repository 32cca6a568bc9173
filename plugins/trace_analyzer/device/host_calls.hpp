// The host's calls that bear on a device: those that launch work, those that wait for it, and the
// long ones that can explain a pause.
#pragma once

#include <shim/saving.hpp>

#include "device/backward.hpp"
#include "device/links.hpp"
#include "device/work.hpp"
#include "tools/longest.hpp"
#include "tools/range_names.hpp"

namespace trace_analyzer::device {

constexpr int64_t kLongCallNs = 1'000'000;
static_assert(kLongCallNs >= SHIM_GROUP_LONGEST_NS, "calls in groups never come here");

// Where in the program a call was made. Either may be null.
struct Place {
  const char* range;   // the innermost named one
  const char* caller;  // the innermost call that is no range
};

// One passage through a named range, within which something was launched.
struct RangeRun {
  const char* name;
  uint32_t parent;
};

struct HostCall {
  Interval time;
  const shim_name* name = nullptr;
  const shim_track* thread = nullptr;
  uint32_t place = 0;
  uint32_t range_run = kNone;
  uint32_t lent_run = kNone;  // of the thread that it works for
  uint32_t previous = kNone;  // on its thread
  bool is_sync = false;
};

struct SyncTotals {
  void merge(const SyncTotals& other);

  const shim_name* name = nullptr;
  uint64_t calls = 0;
  int64_t total_ns = 0;
  int64_t max_ns = 0;
};

class HostCalls {
 public:
  // Whether `add` has any use for an event that is not a device's.
  static bool wants(const shim_event& event) {
    return event.flow_count != 0 || event.self_ns >= kLongCallNs ||
           has_trait(*event.name, SHIM_TRAIT_WAITS_FOR_DEVICE) || is_range(*event.name);
  }

  void add(const shim_event& event);
  void merge(HostCalls&& other);
  // After the last event of one.
  void end_process();

  // After the last event, and before what follows. Returns the flows that the calls start.
  FlowEnds finish();

  // Launches and syncs, by process and then in order of their ends.
  const std::vector<HostCall>& all() const { return calls_; }
  const HostCall& operator[](uint32_t index) const { return calls_[index]; }
  const Place& place_of(const HostCall& call) const { return places_[call.place]; }
  // A range within another of its name is no run of its own.
  const std::vector<RangeRun>& range_runs() const { return range_runs_; }
  // Of every sync call, also those that `all` had no room for. The longest total first.
  std::vector<SyncTotals> sync_totals() const;
  // The thread's long calls without children that overlap `time`, in order.
  std::span<const HostCall> long_calls(const shim_track* thread, Interval time) const;

 private:
  struct OpenRange {
    shim_caller range;
    uint32_t run;
  };

  void bound(size_t times_the_room);
  void add_launch(const shim_event& event);
  void add_sync(const shim_event& event);
  HostCall describe(const shim_event& event);
  uint32_t range_run_of(const shim_track* thread, std::span<const shim_caller> callers);

  static constexpr size_t kSyncRoom = size_t{1} << 16;
  static constexpr size_t kLongCallRoom = size_t{1} << 14;

  std::vector<HostCall> calls_;
  // A loop that polls must not fill the memory, so the room for syncs grows with the launches.
  Longest<HostCall> syncs_{kSyncRoom};
  Longest<HostCall> longest_{kLongCallRoom};
  const shim_process* process_ = nullptr;  // whose calls those two hold
  // Of the earlier processes. Those that launched nothing share one room for their syncs.
  std::vector<HostCall> launchers_syncs_;
  std::vector<HostCall> other_syncs_;
  std::vector<HostCall> long_calls_;
  FlowEnds flow_starts_;
  std::unordered_map<const shim_name*, SyncTotals> sync_totals_;
  std::vector<Place> places_{Place{nullptr, nullptr}};
  std::map<std::pair<const char*, const char*>, uint32_t> places_by_names_;
  Series series_;
  std::vector<RangeRun> range_runs_;
  std::unordered_map<const shim_track*, std::vector<OpenRange>> open_ranges_;
  BackwardPasses backward_;  // of the process that is being read

  SHIM_SAVED_EXCEPT((syncs_, longest_, process_, places_by_names_, open_ranges_, backward_), calls_,
                    launchers_syncs_, other_syncs_, long_calls_, flow_starts_, sync_totals_,
                    places_, series_, range_runs_);
};

}  // namespace trace_analyzer::device
