#include "device/commands.hpp"

#include "tools/merging.hpp"

namespace trace_analyzer::device {
namespace {

// A launch that also moves data is compute, or else communication.
uint16_t leading_kind(uint16_t one, uint16_t other) {
  for (const uint16_t kind : {SHIM_KIND_COMPUTE, SHIM_KIND_COMMUNICATION}) {
    if (one == kind || other == kind) {
      return kind;
    }
  }
  return one;
}

template <class EndOf>
void keep_later(uint32_t& kept, uint32_t other, EndOf end_of) {
  if (kept == kNone || end_of(other) >= end_of(kept)) {
    kept = other;
  }
}

}  // namespace

bool Command::may_leave_device() const {
  const std::string_view way = direction != nullptr ? direction : "";
  return kind == SHIM_KIND_COPY && way != SHIM_DIRECTION_ON_DEVICE && way != SHIM_DIRECTION_FILL;
}

uint32_t Commands::stream_for(const shim_track& track, uint32_t device, const char* handle) {
  const StreamKey key{track.process, track.device, handle, handle != nullptr ? nullptr : &track};
  const auto [entry, is_new] =
      pending_.streams.try_emplace(key, static_cast<uint32_t>(streams_.size()));
  if (is_new) {
    streams_.push_back({handle != nullptr ? handle : track.name, &track, device});
  }
  return entry->second;
}

void Commands::add(const shim_event& event, const Task& task, const DeviceWork::Added& added) {
  const Submission& given = added.submission;
  const bool has_parts = given.launch && given.stream != nullptr;
  const Command fresh{
      .time = added.time,
      .name = has_parts && *task.graph_name != 0 ? task.graph_name : event.name->name,
      .data_type = task.data_type,
      .direction = given.direction,
      .window = task.window,
      .stream = stream_for(*event.track, task.device, has_parts ? given.stream : nullptr),
      .kind = event.kind,
      .is_pageable = given.is_pageable != 0,
      .is_blocking = given.is_blocking != 0};
  auto index = static_cast<uint32_t>(commands_.size());
  uint32_t part = kNone;
  if (has_parts) {
    index = pending_.launches.try_emplace({fresh.stream, *given.launch}, index).first->second;
    part = pending_.parts.try_emplace(added.task, parts_.size()).first->second;
    if (part == parts_.size()) {
      parts_.push_back({index, added.task, event.kind});
    }
  }
  Command& command = index == commands_.size() ? commands_.emplace_back(fresh) : commands_[index];
  command.time = {std::min(command.time.start_ns, added.time.start_ns),
                  std::max(command.time.end_ns, added.time.end_ns)};
  command.kind = leading_kind(command.kind, event.kind);
  command.bytes = std::max(command.bytes, std::min(given.bytes, int64_t{1} << 60));
  add_flows(event, index, part);
}

void Commands::add_flows(const shim_event& event, uint32_t command, uint32_t part) {
  for (const shim_flow& flow : shim::flows_of(event)) {
    const bool is_start = flow.name == nullptr;
    if (!is_start && std::strcmp(flow.name, SHIM_FLOW_ENQUEUE) == 0) {
      pending_.enqueues.add(flow.id, command);
    } else if (part != kNone) {
      (is_start ? pending_.part_starts : pending_.part_ends).add(flow.id, part);
    } else {
      (is_start ? pending_.command_starts : pending_.command_ends).add(flow.id, command);
    }
  }
}

// HwTrace sums up each launch on a lane that has its stream's name.
void Commands::add_label(const shim_event& event) {
  if (event.type != SHIM_EVENT_SPAN) {
    return;
  }
  if (const char* handle = shim::text_attribute(event, SHIM_KEY_STREAM_HANDLE); *handle != 0) {
    pending_.labels.try_emplace({event.track->process, event.track->device, handle, nullptr},
                                event.track->name);
  }
}

void Commands::merge(Commands&& other, uint32_t task_offset) {
  const auto command_offset = static_cast<uint32_t>(commands_.size());
  const auto stream_offset = static_cast<uint32_t>(streams_.size());
  const auto part_offset = static_cast<uint32_t>(parts_.size());
  append(streams_, other.streams_);
  for (const Command& command : other.commands_) {
    commands_.emplace_back(command).stream += stream_offset;
  }
  for (const Part& part : other.parts_) {
    parts_.push_back({part.command + command_offset, part.task + task_offset, part.kind});
  }
  for (const auto& [key, stream] : other.pending_.streams) {
    pending_.streams[key] = stream + stream_offset;
  }
  pending_.labels.merge(other.pending_.labels);
  pending_.enqueues.merge(other.pending_.enqueues, command_offset);
  pending_.command_starts.merge(other.pending_.command_starts, command_offset);
  pending_.command_ends.merge(other.pending_.command_ends, command_offset);
  pending_.part_starts.merge(other.pending_.part_starts, part_offset);
  pending_.part_ends.merge(other.pending_.part_ends, part_offset);
}

// By process, as the devices now are.
void Commands::sort_streams(const DeviceWork& work) {
  const std::vector<uint32_t> new_indexes =
      rearrange(streams_, [](const Stream& stream) { return stream.track->process->index; });
  for (Stream& stream : streams_) {
    stream.device = work.index_of(*stream.track);
  }
  for (Command& command : commands_) {
    command.stream = new_indexes[command.stream];
  }
}

void Commands::finish(const DeviceWork& work, HostCalls& calls) {
  for (const auto& [key, name] : pending_.labels) {
    if (const auto stream = pending_.streams.find(key); stream != pending_.streams.end()) {
      streams_[stream->second].name = name;
    }
  }
  sort_streams(work);
  const std::vector<uint32_t> new_indexes = rearrange(commands_, [this](const Command& command) {
    return std::tuple(command.time.start_ns, command.time.end_ns,
                      stream_of(command).track->process->index);
  });
  for (FlowEnds* ends : {&pending_.enqueues, &pending_.command_starts, &pending_.command_ends}) {
    ends->renumber(new_indexes);
  }
  FlowEnds call_starts = calls.finish();
  join_flows(work, calls, call_starts);
  pending_ = {};

  for (Part& part : parts_) {
    part.command = new_indexes[part.command];
  }
  std::ranges::stable_sort(parts_, {}, &Part::command);
  std::vector<uint32_t> latest(streams_.size(), kNone);
  for (uint32_t index = 0; index < commands_.size(); ++index) {
    Command& command = commands_[index];
    command.previous = latest[command.stream];
    keep_later(latest[command.stream], index,
               [this](uint32_t other) { return commands_[other].time.end_ns; });
  }
}

void Commands::join_flows(const DeviceWork& work, const HostCalls& calls, FlowEnds& call_starts) {
  const auto command_end = [this](uint32_t index) { return commands_[index].time.end_ns; };
  launched_.assign(calls.all().size(), kNone);
  pending_.enqueues.join(call_starts, [&](uint32_t call, uint32_t command) {
    commands_[command].call = call;
    if (const uint32_t other = launched_[call]; other != kNone && other != command) {
      commands_[other].shares_call = commands_[command].shares_call = true;
    }
    keep_later(launched_[call], command, command_end);
    has_calls_ = true;
  });
  pending_.command_ends.join(pending_.command_starts, [&](uint32_t awaited, uint32_t command) {
    keep_later(commands_[command].awaited, awaited, command_end);
  });
  pending_.command_ends.join(call_starts, [&](uint32_t call, uint32_t command) {
    keep_later(commands_[command].release, call,
               [&calls](uint32_t index) { return calls[index].time.end_ns; });
  });
  pending_.part_ends.join(pending_.part_starts, [&](uint32_t source, uint32_t part) {
    keep_later(parts_[part].source, parts_[source].task,
               [&work](uint32_t task) { return work.tasks()[task].active.extent().end_ns; });
  });
}

std::span<const Part> Commands::parts_of(uint32_t command) const {
  return {std::ranges::lower_bound(parts_, command, {}, &Part::command),
          std::ranges::upper_bound(parts_, command, {}, &Part::command)};
}

}  // namespace trace_analyzer::device
