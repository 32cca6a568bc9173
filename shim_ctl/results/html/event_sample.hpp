// What a page can hold of a run's events: the longest, and each lane's density of the others.
#pragma once

#include <shim/events.h>

#include <map>

#include "results/html/counter_outline.hpp"
#include "results/html/density.hpp"

namespace shim::ctl {

constexpr size_t kMostTimelineEvents = 50'000;
constexpr size_t kMostTimelineLanes = 4'000;

struct SampledLane {
  const shim_track* track;
  const shim_name* counter;  // each counter has a lane of its own
  Density rest{};
  CounterOutline outline{};  // takes the place of `rest` for a counter
};

struct SampledEvent {
  uint32_t lane;
  shim_event event;  // of its pointers, only the name and the track may be used
  std::vector<shim_attribute> attributes;
  std::vector<shim_flow> flows;
  std::vector<shim_message> messages;
};

class EventSample {
 public:
  // It may have repeats.
  void add(const shim_event& event);

  // Moves all but the longest events into their lanes' densities and outlines.
  void keep_longest(size_t count);

  // After keep_longest, the unfinished and then the longest first.
  const std::vector<SampledEvent>& events() const { return events_; }
  const std::vector<SampledLane>& lanes() const { return lanes_; }

  uint64_t total_events() const { return total_events_; }
  uint64_t events_without_lane() const { return events_without_lane_; }
  int64_t start_ns() const { return start_ns_; }
  int64_t end_ns() const { return end_ns_; }
  // -1 if all are kept.
  int64_t longest_left_out_ns() const { return longest_left_out_ns_; }

 private:
  void offer(uint32_t lane, const shim_event& event, int64_t start_ns, int64_t duration_ns,
             int64_t self_ns);
  void leave_out(uint32_t lane, const shim_event& event, int64_t start_ns, int64_t duration_ns,
                 int64_t self_ns);
  uint32_t find_lane(const shim_event& event);

  std::vector<SampledEvent> events_;
  std::vector<SampledLane> lanes_;
  std::map<std::pair<const shim_track*, const shim_name*>, uint32_t> lane_indexes_;
  uint32_t last_lane_ = 0;
  uint64_t total_events_ = 0;
  uint64_t events_without_lane_ = 0;
  int64_t start_ns_ = INT64_MAX;
  int64_t end_ns_ = INT64_MIN;
  int64_t longest_left_out_ns_ = -1;
};

}  // namespace shim::ctl
