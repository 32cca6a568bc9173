#include "results/html/event_sample.hpp"

#include <algorithm>
#include <shim/event.hpp>

namespace shim::ctl {
namespace {

constexpr uint32_t kNoLane = UINT32_MAX;

template <class Item>
std::vector<Item> first_of(std::span<const Item> items, size_t most) {
  items = items.first(std::min(items.size(), most));
  return {items.begin(), items.end()};
}

// Such a call is where a program hung or died, however little of it was seen.
bool is_unfinished(const shim_event& event) { return (event.flags & SHIM_EVENT_UNFINISHED) != 0; }

// A call's children add their own time.
int64_t busy_ns(const shim_event& event, int64_t duration_ns, int64_t self_ns) {
  return event.type == SHIM_EVENT_CALL ? std::clamp<int64_t>(self_ns, 0, duration_ns) : duration_ns;
}

}  // namespace

uint32_t EventSample::find_lane(const shim_event& event) {
  const shim_name* counter = event.type == SHIM_EVENT_COUNTER ? event.name : nullptr;
  if (!lanes_.empty() && lanes_[last_lane_].track == event.track &&
      lanes_[last_lane_].counter == counter) {
    return last_lane_;
  }
  if (const auto known = lane_indexes_.find({event.track, counter}); known != lane_indexes_.end()) {
    return last_lane_ = known->second;
  }
  if (lanes_.size() == kMostTimelineLanes) {
    return kNoLane;
  }
  last_lane_ = static_cast<uint32_t>(lanes_.size());
  lanes_.push_back({event.track, counter});
  return lane_indexes_[{event.track, counter}] = last_lane_;
}

void EventSample::add(const shim_event& event) {
  if (event.type == SHIM_EVENT_TOTALS) {
    return;
  }
  total_events_ += 1 + event.repeat_count;
  const uint32_t lane = find_lane(event);
  if (lane == kNoLane) {
    events_without_lane_ += 1 + event.repeat_count;
    return;
  }
  offer(lane, event, event.start_ns, std::max<int64_t>(event.duration_ns, 0), event.self_ns);
  for (const shim_repeat& repeat : repeats_of(event)) {
    offer(lane, event, repeat.start_ns, repeat.duration_ns, repeat.duration_ns);
  }
}

void EventSample::offer(uint32_t lane, const shim_event& event, int64_t start_ns,
                        int64_t duration_ns, int64_t self_ns) {
  start_ns_ = std::min(start_ns_, start_ns);
  end_ns_ = std::max(end_ns_, start_ns + duration_ns);
  if (duration_ns <= longest_left_out_ns_ && !is_unfinished(event)) {
    leave_out(lane, event, start_ns, duration_ns, self_ns);
    return;
  }
  constexpr size_t kMostAttributes = 32;
  constexpr size_t kMostFlows = 16;
  constexpr size_t kMostMessages = 4;
  events_.reserve(2 * kMostTimelineEvents);  // growing would need room for two copies
  events_.push_back({lane, event, first_of(attributes_of(event), kMostAttributes),
                     first_of(flows_of(event), kMostFlows),
                     first_of(messages_of(event), kMostMessages)});
  shim_event& kept = events_.back().event;
  kept.start_ns = start_ns;
  kept.duration_ns = duration_ns;
  kept.self_ns = self_ns;
  if (events_.size() == 2 * kMostTimelineEvents) {
    keep_longest(kMostTimelineEvents);
  }
}

void EventSample::leave_out(uint32_t lane, const shim_event& event, int64_t start_ns,
                            int64_t duration_ns, int64_t self_ns) {
  if (event.type == SHIM_EVENT_COUNTER) {
    lanes_[lane].outline.add({start_ns, event.value});
  } else {
    lanes_[lane].rest.add(start_ns, duration_ns, busy_ns(event, duration_ns, self_ns));
  }
}

void EventSample::keep_longest(size_t count) {
  std::ranges::stable_sort(events_, std::greater(), [](const SampledEvent& kept) {
    return std::pair(is_unfinished(kept.event), kept.event.duration_ns);
  });
  for (size_t index = count; index < events_.size(); ++index) {
    const shim_event& event = events_[index].event;
    leave_out(events_[index].lane, event, event.start_ns, event.duration_ns, event.self_ns);
    longest_left_out_ns_ = std::max(longest_left_out_ns_, event.duration_ns);
  }
  events_.resize(std::min(count, events_.size()));
}

}  // namespace shim::ctl
