// The parts of one event, for C++.
#pragma once

#include <shim/events.h>

#include <cstddef>
#include <span>
#include <string_view>

namespace shim {

inline std::span<const shim_attribute> attributes_of(const shim_event& event) {
  return {event.attributes, event.attribute_count};
}

inline std::span<const shim_flow> flows_of(const shim_event& event) {
  return {event.flows, event.flow_count};
}

inline std::span<const shim_message> messages_of(const shim_event& event) {
  return {event.messages, event.message_count};
}

inline std::span<const shim_repeat> repeats_of(const shim_event& event) {
  return {event.repeats, event.repeat_count};
}

inline std::span<const shim_caller> callers_of(const shim_event& event) {
  return {event.callers, event.caller_count};
}

inline std::span<const shim_bucket> buckets_of(const shim_group& group) {
  return {group.buckets, group.bucket_count};
}

// The events that shim_analysis.add_groups is offered.
using Groups = std::span<const shim_event* const>;

// Of a totals event.
inline std::span<const shim_bucket> buckets_of(const shim_event& event) {
  return {event.totals->buckets, event.totals->bucket_count};
}

// Null unless the event stands for a group of calls. A host with ABI 1.0 has no such field.
inline const shim_group* group_of(const shim_event& event) {
  return event.size > offsetof(shim_event, group) ? event.group : nullptr;
}

// The calls that a call with its repeats, a group or totals stand for; unfinished ones too.
inline uint64_t calls_in(const shim_event& event) {
  if (event.type != SHIM_EVENT_TOTALS) {
    const shim_group* group = group_of(event);
    return group != nullptr ? group->calls : 1 + event.repeat_count;
  }
  uint64_t calls = event.totals->unfinished_calls;
  for (const shim_bucket& bucket : buckets_of(event)) {
    calls += bucket.calls;
  }
  return calls;
}

inline bool is_simulated(const shim_track& track) {
  return (track.flags & SHIM_TRACK_SIMULATED) != 0;
}

inline bool is_device_work(const shim_event& event) {
  return event.type == SHIM_EVENT_SPAN && (event.track->flags & SHIM_TRACK_WORK) != 0;
}

// The attribute with that key, or null.
inline const shim_attribute* find_attribute(const shim_event& event, std::string_view key) {
  for (const shim_attribute& attribute : attributes_of(event)) {
    if (attribute.key == key) {
      return &attribute;
    }
  }
  return nullptr;
}

// Zero if there is none.
inline int64_t number_attribute(const shim_event& event, std::string_view key) {
  const shim_attribute* attribute = find_attribute(event, key);
  return attribute != nullptr ? attribute->number : 0;
}

// Empty if there is none.
inline const char* text_attribute(const shim_event& event, std::string_view key) {
  const shim_attribute* attribute = find_attribute(event, key);
  return attribute != nullptr && attribute->text != nullptr ? attribute->text : "";
}

}  // namespace shim
