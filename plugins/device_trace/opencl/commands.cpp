#include "commands.hpp"

#include "unnoticed.hpp"

namespace device_trace::opencl {
namespace {

// Polling whenever the pending commands have doubled costs each a constant amount.
constexpr size_t kFewestForFullPoll = 4096;

DeviceTimes times_of(cl_event event) {
  const auto time = [event](cl_profiling_info name) {
    return value_of<cl_ulong>(loaded().clGetEventProfilingInfo, event, name);
  };
  return {time(CL_PROFILING_COMMAND_QUEUED), time(CL_PROFILING_COMMAND_SUBMIT),
          time(CL_PROFILING_COMMAND_START), time(CL_PROFILING_COMMAND_END)};
}

}  // namespace

Enqueued::~Enqueued() {
  if (event != nullptr) {
    loaded().clReleaseEvent(event);
  }
}

void Commands::restart_after_fork() {
  new (&state_) State();
  pending_count_ = 0;
}

void Commands::add_queue(cl_command_queue queue) {
  auto* const handle =
      value_of<cl_device_id>(loaded().clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  const auto flags = value_of<cl_command_queue_properties>(loaded().clGetCommandQueueInfo, queue,
                                                           CL_QUEUE_PROPERTIES);
  const std::string model = shim::opencl::device_name(loaded(), handle);

  const std::lock_guard lock(state_.mutex);
  const Timeline& timeline = state_.timeline ? *state_.timeline : state_.timeline.emplace(host_);
  Device& device = state_.devices[handle];
  if (device.name.empty()) {
    device.name = "opencl" + std::to_string(state_.devices.size() - 1);
    device.model = model;
  }
  auto lane = std::ranges::find_if(state_.lanes, [&device](const Lane& other) {
    return other.lanes.device == &device && !other.is_taken && other.pending.empty();
  });
  if (lane == state_.lanes.end()) {
    lane = state_.lanes.emplace(lane);
    lane->lanes = timeline.make_lanes(device, "Queue " + std::to_string(state_.lanes.size()));
  }
  lane->is_taken = true;
  lane->is_in_order = (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  if (Lane* earlier = std::exchange(state_.lanes_by_queue[queue], &*lane)) {
    earlier->is_taken = false;
  }
}

void Commands::remove_queue(cl_command_queue queue) {
  const std::lock_guard lock(state_.mutex);
  if (const auto known = state_.lanes_by_queue.extract(queue)) {
    known.mapped()->is_taken = false;
  }
}

Lane* Commands::lane_of(cl_command_queue queue) {
  const std::lock_guard lock(state_.mutex);
  const auto known = state_.lanes_by_queue.find(queue);
  return known != state_.lanes_by_queue.end() ? known->second : nullptr;
}

bool Commands::admit(Lane& lane, const std::shared_ptr<Enqueued>& enqueued) {
  Command& command = enqueued->command;
  const std::lock_guard lock(state_.mutex);
  const std::optional<int64_t> window = selection_.take(lane.lanes.device->count, command.kind);
  if (!window || !state_.timeline) {
    return false;
  }
  command.window = *window;
  command.number = ++latest_number_;
  enqueued->lane = &lane;
  lane.pending.emplace_hint(lane.pending.end(), command.number, enqueued);
  state_.pending.emplace(enqueued->event, enqueued);
  pending_count_ = state_.pending.size();
  state_.timeline->write_pending(lane.lanes, lane.pending.size());
  return true;
}

void Commands::add(cl_command_queue queue, const std::shared_ptr<Enqueued>& enqueued,
                   bool is_complete) {
  Lane* lane = lane_of(queue);
  if (lane == nullptr) {
    add_queue(queue);  // it was made by a function that is not wrapped
    lane = lane_of(queue);
  }
  if (lane == nullptr) {
    return;
  }
  const int64_t returned_ns = enqueued->command.host.returned_ns;
  const bool is_traced = admit(*lane, enqueued);
  if (is_complete && lane->is_in_order) {
    collect_until(*lane, enqueued->latest_at_call, returned_ns);
  }
  if (is_traced && !(is_complete && collect(*enqueued, returned_ns))) {
    loaded().clSetEventCallback(enqueued->event, CL_COMPLETE, on_complete, this);
  }
  if (pending_count_ >= std::max(kFewestForFullPoll, 2 * left_by_poll_)) {
    poll(true);
  } else if (is_complete) {
    poll(false);
  }
}

void CL_CALLBACK Commands::on_complete(cl_event event, cl_int status, void* self) {
  const int64_t seen_ns = now_ns();
  auto& commands = *static_cast<Commands*>(self);
  run_unnoticed(commands.host_, [&] {
    if (const std::shared_ptr<Enqueued> enqueued = commands.find(event)) {
      commands.record(*enqueued, status, seen_ns);
    }
  });
}

std::shared_ptr<Enqueued> Commands::find(cl_event event) {
  const std::lock_guard lock(state_.mutex);
  const auto known = state_.pending.find(event);
  return known != state_.pending.end() ? known->second : nullptr;
}

// The caller holds a pointer to `enqueued`. Two threads may get here, and the second does nothing.
void Commands::record(const Enqueued& enqueued, cl_int status, int64_t seen_ns) {
  const Outcome outcome{status, status == CL_COMPLETE ? times_of(enqueued.event) : DeviceTimes{},
                        std::max(seen_ns, enqueued.command.host.returned_ns)};
  const std::lock_guard lock(state_.mutex);
  if (state_.timeline && state_.pending.erase(enqueued.event) != 0) {
    Lane& lane = *enqueued.lane;
    lane.pending.erase(enqueued.command.number);
    state_.timeline->write_command(lane.lanes, enqueued.command, outcome);
    state_.timeline->write_pending(lane.lanes, lane.pending.size());
    pending_count_ = state_.pending.size();
    left_by_poll_ = std::min<size_t>(left_by_poll_, pending_count_);
  }
}

// Returns whether the command is over.
bool Commands::collect(const Enqueued& enqueued, std::optional<int64_t> seen_ns) {
  cl_int status = CL_QUEUED;
  loaded().clGetEventInfo(enqueued.event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                          nullptr);
  if (status > CL_COMPLETE) {
    return false;
  }
  record(enqueued, status, seen_ns ? *seen_ns : now_ns());
  return true;
}

std::shared_ptr<Enqueued> Commands::next_in(const Lane& lane, int64_t after_number) {
  const std::lock_guard lock(state_.mutex);
  const auto next = lane.pending.upper_bound(after_number);
  return next != lane.pending.end() ? next->second : nullptr;
}

void Commands::collect_until(const Lane& lane, int64_t last_number, int64_t seen_ns) {
  for (auto next = next_in(lane, 0); next != nullptr && next->command.number <= last_number;
       next = next_in(lane, next->command.number)) {
    collect(*next, seen_ns);
  }
}

void Commands::completed(cl_event event, int64_t seen_ns) {
  if (const std::shared_ptr<Enqueued> enqueued = find(event)) {
    if (enqueued->lane->is_in_order) {
      collect_until(*enqueued->lane, enqueued->latest_at_call, seen_ns);
    }
    collect(*enqueued, seen_ns);
  }
}

void Commands::completed(cl_command_queue queue, int64_t last_number, int64_t seen_ns) {
  if (const Lane* lane = lane_of(queue)) {
    collect_until(*lane, last_number, seen_ns);
  }
}

void Commands::poll(bool asks_all) {
  if (!has_pending()) {
    return;
  }
  std::vector<const Lane*> busy;
  {
    const std::lock_guard lock(state_.mutex);
    for (const Lane& lane : state_.lanes) {
      if (!lane.pending.empty()) {
        busy.push_back(&lane);
      }
    }
  }
  const int64_t last_number = latest_number_;
  for (const Lane* lane : busy) {
    auto next = next_in(*lane, 0);
    while (next != nullptr && next->command.number <= last_number &&
           (collect(*next, std::nullopt) || asks_all)) {
      next = next_in(*lane, next->command.number);
    }
  }
  if (asks_all) {
    left_by_poll_ = pending_count_.load();
  }
}

}  // namespace device_trace::opencl
