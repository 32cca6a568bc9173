#include "events.hpp"

namespace device_trace::opencl {

Events::Events(shim::Host& host, Commands& commands)
    : host_(host), capture_(shim::capture_of(host)), commands_(commands) {
  always_on_success<api::clRetainEvent>(
      host, [this](const auto& args) { count_reference(args.event, true); });
  // At entry, since afterwards another thread may have been given the same address.
  always_on_enter<api::clReleaseEvent>(
      host, [this](const auto& call) { count_reference(call.args().event, false); });
  watch_user_events(host);
  watch_queries(host);
  watch_waits(host);
}

void Events::add(cl_event event, uint64_t flow) {
  const std::lock_guard lock(state_.mutex);
  state_.held[event] = {flow, 1};
  state_.is_empty = false;
}

void Events::count_reference(cl_event event, bool is_retained) {
  if (state_.is_empty) {
    return;
  }
  const std::lock_guard lock(state_.mutex);
  const auto known = state_.held.find(event);
  if (known != state_.held.end() && is_retained) {
    ++known->second.references;
  } else if (known != state_.held.end() && --known->second.references == 0) {
    state_.held.erase(known);
    state_.is_empty = state_.held.empty();
  }
}

std::vector<uint64_t> Events::flows_of(std::span<const cl_event> events) {
  std::vector<uint64_t> flows;
  const std::lock_guard lock(state_.mutex);
  for (cl_event event : events) {
    if (const auto known = state_.held.find(event); known != state_.held.end()) {
      flows.push_back(known->second.flow);
    }
  }
  return flows;
}

// A user event is no command. Its arrows start at the call that sets it.
void Events::watch_user_events(shim::Host& host) {
  host.on_exit<api::clCreateUserEvent>([this](const auto& call) {
    if (call.result() != nullptr) {
      add(call.result(), new_flow());
    }
  });
  using Set = shim::Call<api::clSetUserEventStatus>;
  always_around<api::clSetUserEventStatus>(
      host,
      [this](const Set& call) {
        for (const uint64_t flow : flows_of({&call.args().event, 1})) {
          shim_start_flow(&call.raw(), flow);
        }
      },
      [this](const Set& call) {
        if (call.args().execution_status < 0) {
          commands_.poll(true);
        }
      });
}

void Events::watch_queries(shim::Host& host) {
  using Query = shim::Call<api::clGetEventInfo>;
  // Keeps our reference in place until the driver has counted it.
  using Pin = std::shared_ptr<Enqueued>;
  always_around<api::clGetEventInfo>(
      host,
      [this](const Query& call) {
        if (call.args().param_name == CL_EVENT_REFERENCE_COUNT) {
          call.slot<Pin*>() = new Pin(commands_.find(call.args().event));
        }
      },
      [this](const Query& call) {
        const std::unique_ptr<Pin> pin(call.slot<Pin*>());
        const auto& args = call.args();
        if (call.result() != CL_SUCCESS || call.answered() || args.param_value == nullptr) {
          return;
        }
        if (pin != nullptr && *pin != nullptr) {
          --*static_cast<cl_uint*>(args.param_value);
        } else if (args.param_name == CL_EVENT_COMMAND_EXECUTION_STATUS &&
                   *static_cast<cl_int*>(args.param_value) == CL_COMPLETE &&
                   commands_.has_pending()) {
          commands_.completed(args.event, now_ns());
          commands_.poll(false);
        }
      });
}

// A wait that fails may have ended commands too, but says nothing of when.
void Events::watch_waits(shim::Host& host) {
  using Finish = shim::Call<api::clFinish>;
  always_around<api::clFinish>(
      host, [this](const Finish& call) { call.slot<int64_t>() = commands_.latest_number(); },
      [this](const Finish& call) {
        if (call.result() == CL_SUCCESS && commands_.has_pending()) {
          commands_.completed(call.args().command_queue, call.slot<int64_t>(), now_ns());
        }
        commands_.poll(call.result() != CL_SUCCESS);
      });
  always_around<api::clWaitForEvents>(host, shim::NoHook{}, [this](const auto& call) {
    if (call.result() == CL_SUCCESS && !call.answered() && commands_.has_pending()) {
      const int64_t seen_ns = now_ns();
      for (cl_event event : std::span(call.args().event_list, call.args().num_events)) {
        commands_.completed(event, seen_ns);
      }
    }
    commands_.poll(call.result() != CL_SUCCESS);
  });
}

}  // namespace device_trace::opencl
