// The time on each call path of each thread and lane, for the formats that are profiles.
#pragma once

#include <shim/support/caller_fold.hpp>

#include "formats/sink.hpp"

namespace shim {

class CallTree {
 public:
  // The first has no name and stands for the thread or lane. A caller comes before its calls.
  struct Node {
    const shim_name* name = nullptr;
    size_t parent = 0;
    uint64_t calls = 0;   // 0 if a filter has left only calls within it
    uint64_t pieces = 0;  // those of them that go on later, where they count again
    int64_t total_ns = 0;
    int64_t outermost_ns = 0;  // the total without calls that lie within the same function
    int64_t self_ns = 0;
    size_t latest_child = 0;
  };

  // A call, a span or totals.
  void add(const shim_event& event);

  const std::vector<Node>& nodes() const { return nodes_; }

  // Outermost first.
  std::vector<const shim_name*> path_to(const Node& node) const;

 private:
  size_t descend(size_t parent, const shim_name* name);

  std::vector<Node> nodes_{1};
  std::map<std::pair<size_t, uint32_t>, size_t> children_;  // by parent and name
  CallerFold<size_t> callers_;
};

// A thread's spans overlap its calls, so they are profiled apart.
struct ProfileKey {
  static ProfileKey of(const shim_event& event) {
    return {event.track, event.type == SHIM_EVENT_SPAN && event.track->thread_id != 0};
  }

  // Ranks in order and then other processes; in each the main thread, other threads, and lanes.
  bool operator<(const ProfileKey& other) const;

  // As in "worker (tid 7)" or "TPC 3".
  std::string track_label() const;
  // As in "accel0 (Gaudi2, simulated)".
  std::string device_label() const;

  const shim_track* track;
  bool has_thread_spans;
};

}  // namespace shim
