#include "device/work.hpp"

#include <shim/workload.h>

#include "device/links.hpp"
#include "device/repeats.hpp"
#include "tools/merging.hpp"

namespace trace_analyzer {
namespace {

void take(const char*& fact, const shim_attribute& attribute) {
  if (attribute.text != nullptr) {
    fact = attribute.text;
  }
}

template <class Number>
void take(Number& fact, const shim_attribute& attribute) {
  if (attribute.text == nullptr) {
    fact = attribute.number;
  }
}

}  // namespace

// What one span's attributes say.
struct DeviceWork::Facts {
  Task task;
  Submission submission;
  std::optional<GraphData> graph_data;

  GraphData& graph() { return graph_data ? *graph_data : graph_data.emplace(); }
};

DeviceWork::FactReader DeviceWork::reader_of(std::string_view key) {
#define READ(field) [](Facts& facts, const shim_attribute& value) { take(facts.field, value); }
  static const std::map<std::string_view, FactReader> readers{
      {SHIM_KEY_WINDOW, READ(task.window)},
      {SHIM_KEY_LAUNCH, READ(submission.launch)},
      {SHIM_KEY_STREAM_HANDLE, READ(submission.stream)},
      {SHIM_KEY_DIRECTION, READ(submission.direction)},
      {SHIM_KEY_BYTES, READ(submission.bytes)},
      {SHIM_KEY_PAGEABLE, READ(submission.is_pageable)},
      {SHIM_KEY_BLOCKING, READ(submission.is_blocking)},
      {SHIM_KEY_RECIPE_ID, READ(task.recipe_id)},
      {SHIM_KEY_NODE_ID, READ(task.node_id)},
      {SHIM_KEY_QUEUED_NS, READ(task.queued_ns)},
      {SHIM_KEY_SUBMITTED_NS, READ(task.submitted_ns)},
      {SHIM_KEY_OPERATION, READ(task.operation)},
      {SHIM_KEY_RECIPE_NAME, READ(task.graph_name)},
      {SHIM_KEY_INPUT_TENSORS, READ(graph().inputs.names)},
      {SHIM_KEY_INPUT_SHAPES, READ(graph().inputs.shapes)},
      {SHIM_KEY_INPUT_TYPES, READ(graph().inputs.types)},
      {SHIM_KEY_INPUT_PLACES, READ(graph().inputs.places)},
      {SHIM_KEY_IDEAL_INPUT_NS, READ(graph().inputs.ideal_ns)},
      {SHIM_KEY_OUTPUT_TENSORS, READ(graph().outputs.names)},
      {SHIM_KEY_OUTPUT_SHAPES, READ(graph().outputs.shapes)},
      {SHIM_KEY_OUTPUT_TYPES, READ(graph().outputs.types)},
      {SHIM_KEY_OUTPUT_PLACES, READ(graph().outputs.places)},
      {SHIM_KEY_IDEAL_OUTPUT_NS, READ(graph().outputs.ideal_ns)},
      {SHIM_KEY_DATA_TYPE, READ(task.data_type)},
      {SHIM_KEY_FLOPS, READ(graph().flops)},
      {SHIM_KEY_MOVED_BYTES, READ(graph().moved_bytes)},
      {SHIM_KEY_IDEAL_MEMORY_NS, READ(graph().ideal_memory_ns)},
      {SHIM_KEY_IDEAL_COMPUTE_NS, READ(graph().ideal_compute_ns)}};
#undef READ
  const auto found = readers.find(key);
  return found != readers.end() ? found->second : nullptr;
}

uint32_t DeviceWork::device_of(const shim_track& track) {
  const auto [entry, is_new] = devices_by_name_.try_emplace({track.process->index, track.device},
                                                            static_cast<uint32_t>(devices_.size()));
  if (is_new) {
    devices_.push_back(&track);
  }
  return entry->second;
}

uint32_t DeviceWork::task_of(const Facts& facts) {
  const Task& task = facts.task;
  const std::optional<int64_t>& launch = facts.submission.launch;
  const auto fresh = static_cast<uint32_t>(tasks_.size());
  if (!task.node_id && !launch && !(keeps_graph_data_ && facts.graph_data) && task.queued_ns < 0 &&
      task.submitted_ns < 0) {
    const auto [entry, is_new] =
        shared_tasks_.try_emplace({task.name, task.track, task.operation, task.graph_name,
                                   task.data_type, task.window, task.recipe_id},
                                  fresh);
    if (is_new) {
      tasks_.emplace_back(task).is_shared = true;
    }
    return entry->second;
  }
  if (task.node_id) {
    const NodeKey key = launch ? NodeKey{task.device, launch, *task.node_id, 0, 0, {}, {}}
                               : NodeKey{task.device,    std::nullopt, *task.node_id,   task.window,
                                         task.recipe_id, task.name,    task.track->unit};
    if (const auto [entry, is_new] = tasks_by_node_.try_emplace(key, fresh); !is_new) {
      return entry->second;
    }
  }
  tasks_.emplace_back(task).holds_repeats = task.node_id && !launch;
  return fresh;
}

DeviceWork::Added DeviceWork::add(const shim_event& event) {
  Facts facts;
  facts.task.name = event.name->name;
  facts.task.track = event.track;
  facts.task.device = device_of(*event.track);
  for (const shim_attribute& attribute : shim::attributes_of(event)) {
    const auto [entry, is_new] = readers_by_key_.try_emplace(attribute.key);
    if (is_new) {
      entry->second = reader_of(attribute.key);
    }
    if (entry->second != nullptr) {
      entry->second(facts, attribute);
    }
  }
  const uint32_t task = task_of(facts);
  if (keeps_graph_data_ && facts.graph_data && tasks_[task].graph_data == nullptr) {
    tasks_[task].graph_data = &graph_data_.emplace_back(*facts.graph_data);
  }
  const Interval time = time_of(event.start_ns, event.duration_ns);
  spans_.push_back({time, event.track, task, event.kind});
  return {time, task, facts.submission};
}

void DeviceWork::merge(DeviceWork&& other) {
  for (WorkSpan span : other.spans_) {
    span.task += static_cast<uint32_t>(tasks_.size());
    spans_.push_back(span);
  }
  for (const shim_track* track : other.devices_) {
    device_of(*track);
  }
  for (const Task& task : other.tasks_) {
    tasks_.emplace_back(task).device = index_of(*task.track);
  }
  graph_data_.splice(graph_data_.end(), other.graph_data_);
}

void DeviceWork::finish() {
  tasks_by_node_.clear();
  shared_tasks_.clear();
  const std::vector<uint32_t> new_indexes =
      device::rearrange(devices_, [](const shim_track* track) { return track->process->index; });
  for (auto& [name, index] : devices_by_name_) {
    index = new_indexes[index];
  }
  for (Task& task : tasks_) {
    task.device = new_indexes[task.device];
  }
  const auto is_before = [](const WorkSpan& left, const WorkSpan& right) {
    return left.time.start_ns != right.time.start_ns
               ? left.time.start_ns < right.time.start_ns
               : left.track->process->index < right.track->process->index;
  };
  if (!std::ranges::is_sorted(spans_, is_before)) {
    std::ranges::stable_sort(spans_, is_before);
  }
  separate_repeats(spans_, tasks_);
  for (const WorkSpan& span : spans_) {
    tasks_[span.task].active.add(span.time);
  }
}

}  // namespace trace_analyzer
