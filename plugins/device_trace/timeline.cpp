#include "timeline.hpp"

#include <shim/attach.h>
#include <shim/device.h>

namespace device_trace {
namespace {

// The system may slew its clock against the capture's.
constexpr int64_t kAnchorLifeNs = 10'000'000;

constexpr size_t kMostCachedTexts = 4096;

}  // namespace

Timeline::Timeline(const shim::Host& host)
    : host_(host),
      capture_(shim::capture_of(host)),
      writer_(host),
      keys_{.launch = shim::name_id(host, SHIM_KEY_LAUNCH),
            .window = shim::name_id(host, SHIM_KEY_WINDOW),
            .bytes = shim::name_id(host, SHIM_KEY_BYTES),
            .direction = shim::name_id(host, SHIM_KEY_DIRECTION),
            .blocking = shim::name_id(host, SHIM_KEY_BLOCKING),
            .pageable = shim::name_id(host, SHIM_KEY_PAGEABLE),
            .global_size = shim::name_id(host, "global size"),
            .local_size = shim::name_id(host, "local size"),
            .global_offset = shim::name_id(host, "global offset"),
            .grid = shim::name_id(host, "grid"),
            .block = shim::name_id(host, "block"),
            .registers = shim::name_id(host, "registers per thread"),
            .shared_bytes = shim::name_id(host, "shared memory"),
            .graph = shim::name_id(host, "graph id"),
            .queued = shim::name_id(host, SHIM_KEY_QUEUED_NS),
            .submitted = shim::name_id(host, SHIM_KEY_SUBMITTED_NS),
            .problem = shim::name_id(host, SHIM_KEY_PROBLEM),
            .error = shim::name_id(host, "status"),
            .enqueue = shim::name_id(host, SHIM_FLOW_ENQUEUE),
            .wait_list = shim::name_id(host, SHIM_FLOW_WAIT_LIST)} {
  shim_keep_instance(host.raw());  // from now on, the driver may call back at any time
}

uint32_t Timeline::make_lane(const Device& device, uint32_t flags, const char* unit,
                             const std::string& name) const {
  const shim_lane lane{sizeof lane,          flags, device.name.c_str(),
                       device.model.c_str(), unit,  name.c_str()};
  return capture_.device_lane(host_.raw(), &lane);
}

QueueLanes Timeline::make_lanes(Device& device, const std::string& name) const {
  return {&device, name + " pending", make_lane(device, SHIM_TRACK_WORK, SHIM_UNIT_QUEUE, name),
          make_lane(device, 0, SHIM_UNIT_QUEUE, name + " markers"),
          make_lane(device, 0, SHIM_UNIT_QUEUE, name + " pending")};
}

uint32_t Timeline::text(const std::string& text) {
  if (texts_.size() == kMostCachedTexts) {
    texts_.clear();
  }
  uint32_t& id = texts_[text];
  return id != 0 ? id : id = capture_.text_id(host_.raw(), text.c_str());
}

void Timeline::write_pending(const QueueLanes& lanes, size_t count) {
  writer_.device_event(text(lanes.counter_name),
                       {SHIM_EVENT_COUNTER, SHIM_KIND_UNKNOWN, lanes.pending, writer_.now(), 0, 0,
                        static_cast<double>(count)});
}

bool Timeline::write_span(uint32_t lane, const Command& command, int64_t start_ns,
                          int64_t duration_ns) {
  if (start_ns - anchor_.time_ns > kAnchorLifeNs) {
    anchor_ = shim::ClockAnchor::read(writer_);
  }
  if (!writer_.device_event(text(command.name),
                            {SHIM_EVENT_SPAN, static_cast<uint16_t>(command.kind), lane,
                             anchor_.ticks, start_ns - anchor_.time_ns, duration_ns, 0})) {
    return false;
  }
  describe(command);
  return true;
}

void Timeline::describe(const Command& command) const {
  for (const auto& [key, number] : {std::pair(keys_.launch, command.number),
                                    {keys_.window, command.window},
                                    {keys_.blocking, command.is_blocking ? 1 : 0},
                                    {keys_.pageable, command.is_pageable ? 1 : 0},
                                    {keys_.registers, command.registers},
                                    {keys_.shared_bytes, command.shared_bytes},
                                    {keys_.graph, command.graph}}) {
    if (number != 0) {
      writer_.attribute(key, number);
    }
  }
  if (command.bytes) {
    writer_.attribute(keys_.bytes, *command.bytes);
  }
  if (command.direction != nullptr) {
    writer_.attribute(keys_.direction, command.direction);
  }
  for (const auto& [key, sizes] : {std::pair(keys_.global_size, &command.global_size),
                                   {keys_.local_size, &command.local_size},
                                   {keys_.global_offset, &command.global_offset},
                                   {keys_.grid, &command.grid},
                                   {keys_.block, &command.block}}) {
    if (!sizes->empty()) {
      writer_.attribute(key, sizes->c_str());
    }
  }
  if (command.enqueue_flow != 0) {
    writer_.flow_end(keys_.enqueue, command.enqueue_flow);
  }
  for (const uint64_t flow : command.awaited_flows) {
    writer_.flow_end(keys_.wait_list, flow);
  }
  if (command.own_flow != 0) {
    writer_.flow_start(command.own_flow);
  }
}

void Timeline::write_command(const QueueLanes& lanes, const Command& command,
                             const Outcome& outcome) {
  const DeviceTimes& times = outcome.times;
  const HostTimes host{command.host.called_ns, command.host.returned_ns, outcome.seen_ns};
  if (outcome.error != 0 || !are_credible(times, host)) {
    if (write_span(lanes.marks, command, host.returned_ns, 0)) {
      writer_.shared_text(keys_.problem,
                          text(outcome.error != 0 ? SHIM_PROBLEM_FAILED : SHIM_PROBLEM_NO_TIMES));
      if (outcome.error != 0) {
        writer_.attribute(keys_.error, outcome.error);
      }
    }
    return;
  }
  const bool is_work = command.kind == SHIM_KIND_COMPUTE || command.kind == SHIM_KIND_COPY;
  if (!write_span(is_work ? lanes.work : lanes.marks, command,
                  lanes.device->clock.place(times, host),
                  static_cast<int64_t>(times.end_ns - times.start_ns))) {
    return;
  }
  if (times.has_delays()) {
    writer_.attribute(keys_.queued, static_cast<int64_t>(times.submitted_ns - times.queued_ns));
    writer_.attribute(keys_.submitted, static_cast<int64_t>(times.start_ns - times.submitted_ns));
  } else {
    writer_.shared_text(keys_.problem, text(SHIM_PROBLEM_NO_DELAYS));
  }
}

}  // namespace device_trace
