// The devices' work as the host gave it: commands in streams, each joined to its launching call.
#pragma once

#include <shim/saving.hpp>

#include "device/host_calls.hpp"

namespace trace_analyzer::device {

// A shorter gap between two commands is the device's own pace.
constexpr int64_t kKernelWaitNs = 30'000;

// A lane, unless its spans name the stream that they came from, as those of Gaudi's engines do.
struct Stream {
  const char* name;
  const shim_track* track;
  uint32_t device;
};

// One span, or all the spans of one launch on such a stream.
struct Command {
  Interval time;
  const char* name = "";
  const char* data_type = "";
  const char* direction = nullptr;
  int64_t bytes = -1;
  int64_t window = 0;
  uint32_t stream = 0;
  // Indexes, or kNone.
  uint32_t call = kNone;
  uint32_t previous = kNone;  // of the stream's earlier commands, the one that ends last
  uint32_t awaited = kNone;   // likewise of its wait list
  uint32_t release = kNone;   // likewise of the calls in its wait list, which set user events
  uint16_t kind = SHIM_KIND_UNKNOWN;
  bool is_pageable = false;
  bool is_blocking = false;
  bool shares_call = false;  // as the nodes of a graph do

  // A copy with pageable memory can hold its call, even if that is called asynchronous.
  bool holds_call() const { return is_blocking || is_pageable; }
  // A copy of unknown direction may.
  bool may_leave_device() const;
};

// A graph node, or another task of a command that can have several.
struct Part {
  uint32_t command;
  uint32_t task;
  uint16_t kind;
  uint32_t source = kNone;  // the task, of those whose output it needs, that ends last
};

class Commands {
 public:
  void add(const shim_event& event, const Task& task, const DeviceWork::Added& added);
  // Takes the other events of devices.
  void add_label(const shim_event& event);
  // The other's tasks now stand behind `task_offset` of this one's.
  void merge(Commands&& other, uint32_t task_offset);

  // After DeviceWork's, and before what follows.
  void finish(const DeviceWork& work, HostCalls& calls);

  // In order of their starts.
  const std::vector<Command>& all() const { return commands_; }
  const Command& operator[](uint32_t index) const { return commands_[index]; }
  const std::vector<Stream>& streams() const { return streams_; }
  const Stream& stream_of(const Command& command) const { return streams_[command.stream]; }
  // Empty for a command that is one span.
  std::span<const Part> parts_of(uint32_t command) const;
  // Of the commands that a call launched, the one that ends last; or kNone.
  uint32_t launched_by(uint32_t call) const { return launched_[call]; }
  // Whether any command's launching call is known.
  bool has_calls() const { return has_calls_; }

 private:
  // The device, and the handle or else the lane.
  using StreamKey = std::tuple<const shim_process*, const char*, const char*, const shim_track*>;

  uint32_t stream_for(const shim_track& track, uint32_t device, const char* handle);
  void sort_streams(const DeviceWork& work);
  void add_flows(const shim_event& event, uint32_t command, uint32_t part);
  void join_flows(const DeviceWork& work, const HostCalls& calls, FlowEnds& call_starts);

  std::vector<Command> commands_;
  std::vector<Stream> streams_;
  std::vector<Part> parts_;
  std::vector<uint32_t> launched_;
  bool has_calls_ = false;

  // Only until `finish`.
  struct Pending {
    std::map<StreamKey, uint32_t> streams;
    std::map<StreamKey, const char*> labels;
    std::map<std::pair<uint32_t, int64_t>, uint32_t> launches;  // commands by stream and launch
    std::unordered_map<uint32_t, uint32_t> parts;               // by task
    FlowEnds enqueues, command_starts, command_ends, part_starts, part_ends;
  } pending_;

  SHIM_SAVED_EXCEPT((launched_, has_calls_), commands_, streams_, parts_, pending_);
};

}  // namespace trace_analyzer::device
