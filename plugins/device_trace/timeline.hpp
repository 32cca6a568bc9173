// Writes the commands of any API's queues to the capture. One thread at a time.
#pragma once

#include <shim/writer.hpp>
#include <unordered_map>

#include "device_clock.hpp"
#include "selection.hpp"

namespace device_trace {

struct Device {
  std::string name;
  std::string model;
  DeviceClock clock;
  Selection::Count count;
};

// The lanes of one queue.
struct QueueLanes {
  Device* device = nullptr;
  std::string counter_name;
  uint32_t work = 0;
  uint32_t marks = 0;  // markers, barriers, and commands that have no times
  uint32_t pending = 0;
};

struct Command {
  std::string name;
  uint32_t kind = SHIM_KIND_UNKNOWN;
  std::string global_size;
  std::string local_size;
  std::string global_offset;
  std::string grid;
  std::string block;
  std::optional<int64_t> bytes;
  const char* direction = nullptr;
  bool is_blocking = false;
  bool is_pageable = false;
  // Each of these five is left out where it is 0.
  int64_t registers = 0;
  int64_t shared_bytes = 0;
  int64_t graph = 0;
  int64_t number = 0;
  int64_t window = 0;
  HostTimes host;
  // Flow ids, or 0: from its call, to those that wait for it, and from those that it waits for.
  uint64_t enqueue_flow = 0;
  uint64_t own_flow = 0;
  std::vector<uint64_t> awaited_flows;
};

struct Outcome {
  int64_t error = 0;
  DeviceTimes times;
  int64_t seen_ns = 0;
};

class Timeline {
 public:
  explicit Timeline(const shim::Host& host);

  uint32_t make_lane(const Device& device, uint32_t flags, const char* unit,
                     const std::string& name) const;
  QueueLanes make_lanes(Device& device, const std::string& name) const;

  // The last value of this counter is what never completed, however the process ends.
  void write_pending(const QueueLanes& lanes, size_t count);

  void write_command(const QueueLanes& lanes, const Command& command, const Outcome& outcome);

  // For a start that is on the clock of now_ns() already. Returns false if it is lost.
  bool write_span(uint32_t lane, const Command& command, int64_t start_ns, int64_t duration_ns);

 private:
  struct Keys {
    uint32_t launch, window, bytes, direction, blocking, pageable, global_size, local_size,
        global_offset, grid, block, registers, shared_bytes, graph, queued, submitted, problem,
        error, enqueue, wait_list;
  };

  uint32_t text(const std::string& text);
  void describe(const Command& command) const;

  const shim::Host& host_;
  const shim_capture& capture_;
  shim::Writer writer_;
  Keys keys_;
  std::unordered_map<std::string, uint32_t> texts_;
  shim::ClockAnchor anchor_;
};

}  // namespace device_trace
