// What the devices were busy with, gathered once for all the device analyses.
#pragma once

#include <shim/device.h>

#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <shim/run.hpp>
#include <shim/saving.hpp>
#include <unordered_map>

#include "tools/intervals.hpp"
#include "tools/tuple_hash.hpp"

namespace trace_analyzer {

// What a graph's compiler knows of a node. See <shim/device.h>.
struct GraphData {
  static constexpr bool kIsPointedTo = true;

  struct Tensors {
    const char* names = nullptr;
    const char* shapes = nullptr;
    const char* types = nullptr;
    const char* places = nullptr;
    int64_t ideal_ns = -1;
  };

  Tensors inputs;
  Tensors outputs;
  int64_t ideal_compute_ns = -1;
  int64_t ideal_memory_ns = -1;
  int64_t flops = -1;
  int64_t moved_bytes = -1;
};

// One run of an operation: all the spans of a graph node, or else a single span. Single spans that
// differ only in their times share one.
struct Task {
  const char* name = "";
  const char* operation = "";
  const char* graph_name = "";
  const char* data_type = "";
  const shim_track* track = nullptr;  // one of those that it ran on
  const GraphData* graph_data = nullptr;
  int64_t window = 0;
  int64_t recipe_id = 0;
  std::optional<int64_t> node_id;
  uint32_t device = 0;
  bool holds_repeats = false;  // of a node whose spans name no launch, until they are told apart
  bool is_shared = false;      // each of its spans is a run of its own
  Coverage active;
  // Of a queue's command, or negative.
  int64_t queued_ns = -1;
  int64_t submitted_ns = -1;

  // Work that names no operation goes by its own name.
  const char* operation_name() const { return *operation != 0 ? operation : name; }
};

struct WorkSpan {
  Interval time;
  const shim_track* track;
  uint32_t task;
  uint16_t kind;
};

// What a span says of the command that it is, or is a part of.
struct Submission {
  std::optional<int64_t> launch;
  const char* stream = nullptr;
  const char* direction = nullptr;
  int64_t bytes = -1;
  int64_t is_pageable = 0;
  int64_t is_blocking = 0;
};

// A damaged capture may hold any times. Within these bounds, their differences cannot overflow.
inline Interval time_of(int64_t start_ns, int64_t duration_ns) {
  constexpr int64_t kLongestTimeNs = int64_t{1} << 61;
  start_ns = std::clamp(start_ns, -kLongestTimeNs, kLongestTimeNs);
  return {start_ns, start_ns + std::clamp<int64_t>(duration_ns, 0, kLongestTimeNs)};
}

inline bool is_queue(const shim_track& track) {
  return std::strcmp(track.unit, SHIM_UNIT_QUEUE) == 0;
}

class DeviceWork {
 public:
  explicit DeviceWork(bool keeps_graph_data) : keeps_graph_data_(keeps_graph_data) {}

  struct Added {
    Interval time;
    uint32_t task;
    Submission submission;
  };

  bool keeps_graph_data() const { return keeps_graph_data_; }

  // Takes an event that is_device_work.
  Added add(const shim_event& event);
  // The other's tasks come after this one's.
  void merge(DeviceWork&& other);

  // After the last event, and before what follows.
  void finish();

  // In order of their starts.
  const std::vector<WorkSpan>& spans() const { return spans_; }
  const std::deque<Task>& tasks() const { return tasks_; }
  // A track of each device. Two processes that use one device count as two devices.
  const std::vector<const shim_track*>& devices() const { return devices_; }
  // The place there of a track that has had work.
  uint32_t index_of(const shim_track& track) const {
    return devices_by_name_.at({track.process->index, track.device});
  }

 private:
  struct Facts;
  using FactReader = void (*)(Facts& facts, const shim_attribute& attribute);
  // Device, launch and node id; with no launch, also window, recipe id, name and unit.
  using NodeKey = std::tuple<uint32_t, std::optional<int64_t>, int64_t, int64_t, int64_t,
                             const char*, const char*>;
  // Name, track, operation, graph name, data type, window and recipe id.
  using SharedKey = std::tuple<const char*, const shim_track*, const char*, const char*,
                               const char*, int64_t, int64_t>;

  static FactReader reader_of(std::string_view key);
  uint32_t device_of(const shim_track& track);
  uint32_t task_of(const Facts& facts);

  bool keeps_graph_data_;
  std::vector<WorkSpan> spans_;
  std::deque<Task> tasks_;
  std::list<GraphData> graph_data_;
  std::vector<const shim_track*> devices_;
  std::map<std::pair<uint32_t, const char*>, uint32_t> devices_by_name_;
  std::map<NodeKey, uint32_t> tasks_by_node_;
  std::unordered_map<SharedKey, uint32_t, TupleHash> shared_tasks_;
  std::unordered_map<const char*, FactReader> readers_by_key_;

  SHIM_SAVED_EXCEPT((keeps_graph_data_, devices_by_name_, tasks_by_node_, shared_tasks_,
                     readers_by_key_),
                    spans_, graph_data_, tasks_, devices_);
};

}  // namespace trace_analyzer
