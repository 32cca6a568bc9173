#include "queues.hpp"

namespace device_trace::opencl {
namespace {

constexpr size_t kMostReleasedKept = 4096;
constexpr cl_queue_properties kProfiling = CL_QUEUE_PROFILING_ENABLE;

// With its terminator, or empty for null.
std::vector<cl_queue_properties> copy_list(const cl_queue_properties* list) {
  size_t length = 0;
  while (list != nullptr && list[length] != 0) {
    length += 2;
  }
  return {list, list + (list != nullptr ? length + 1 : 0)};
}

cl_queue_properties* flags_in(std::span<cl_queue_properties> list) {
  for (size_t index = 0; index + 1 < list.size(); index += 2) {
    if (list[index] == CL_QUEUE_PROPERTIES) {
      return &list[index + 1];
    }
  }
  return nullptr;
}

// The host enqueues nothing on a device's own queue.
bool needs_flag(cl_queue_properties flags) {
  return (flags & (kProfiling | CL_QUEUE_ON_DEVICE)) == 0;
}

// The outputs of a query that the driver must not fill.
struct Outputs {
  void* value;
  size_t* size_ret;
};

}  // namespace

Queues::Queues(shim::Host& host, Commands& commands) : commands_(commands) {
  using Create = shim::Call<api::clCreateCommandQueue>;
  always_around<api::clCreateCommandQueue>(
      host,
      [](const Create& call) {
        call.slot<bool>() = needs_flag(call.args().properties);
        call.args().properties |= call.slot<bool>() ? kProfiling : 0;
      },
      [this](const Create& call) {
        call.args().properties &= ~(call.slot<bool>() ? kProfiling : 0);
        if (!call.answered()) {
          created(call.result(), {1, call.slot<bool>(), {}});
        }
      });
  watch_creation_with_list<api::clCreateCommandQueueWithProperties>(host);
  watch_creation_with_list<api::clCreateCommandQueueWithPropertiesKHR>(host);
  watch_references(host);
  hide_properties(host);
  hide_times(host);
}

template <class Function>
void Queues::watch_creation_with_list(shim::Host& host) {
  struct Lists {
    const cl_queue_properties* given;
    Properties* changed;
  };
  always_around<Function>(
      host,
      [](const shim::Call<Function>& call) {
        Properties list = copy_list(call.args().properties);
        if (flags_in(list) == nullptr) {
          list.resize(std::max<size_t>(list.size(), 1));
          list.insert(list.begin(), {CL_QUEUE_PROPERTIES, 0});
        }
        if (cl_queue_properties& flags = *flags_in(list); needs_flag(flags)) {
          flags |= kProfiling;
          auto* changed = new Properties(std::move(list));
          call.template slot<Lists>() = {std::exchange(call.args().properties, changed->data()),
                                         changed};
        }
      },
      [this](const shim::Call<Function>& call) {
        const Lists lists = call.template slot<Lists>();
        const std::unique_ptr<Properties> changed(lists.changed);
        if (changed != nullptr) {
          call.args().properties = lists.given;
        }
        if (!call.answered()) {
          created(call.result(), {1, changed != nullptr, copy_list(call.args().properties)});
        }
      });
}

void Queues::created(cl_command_queue handle, Queue queue) {
  if (handle == nullptr) {
    return;
  }
  if (queue.hides_profiling) {
    has_hidden_ = true;
  }
  commands_.add_queue(handle);
  const std::lock_guard lock(state_.mutex);
  state_.queues[handle] = std::move(queue);
}

// At entry, since afterwards another thread may have been given the same address.
void Queues::released(cl_command_queue handle) {
  const std::lock_guard lock(state_.mutex);
  const auto known = state_.queues.find(handle);
  if (known == state_.queues.end() || known->second.references == 0 ||
      --known->second.references != 0) {
    return;
  }
  commands_.remove_queue(handle);
  state_.released.push_back(handle);
  if (state_.released.size() > kMostReleasedKept) {
    const auto oldest = state_.queues.find(state_.released.front());
    state_.released.pop_front();
    if (oldest != state_.queues.end() && oldest->second.references == 0 && oldest != known) {
      state_.queues.erase(oldest);
    }
  }
}

void Queues::watch_references(shim::Host& host) {
  always_on_success<api::clRetainCommandQueue>(host, [this](const auto& args) {
    const std::lock_guard lock(state_.mutex);
    if (const auto known = state_.queues.find(args.command_queue); known != state_.queues.end()) {
      ++known->second.references;
    }
  });
  always_on_enter<api::clReleaseCommandQueue>(
      host, [this](const auto& call) { released(call.args().command_queue); });
}

bool Queues::hides_profiling(cl_command_queue handle) {
  const std::lock_guard lock(state_.mutex);
  const auto known = state_.queues.find(handle);
  return known != state_.queues.end() && known->second.hides_profiling;
}

std::optional<Queues::Properties> Queues::hidden_list(cl_command_queue handle) {
  const std::lock_guard lock(state_.mutex);
  const auto known = state_.queues.find(handle);
  return known != state_.queues.end() && known->second.hides_profiling
             ? std::optional(known->second.properties)
             : std::nullopt;
}

void Queues::hide_properties(shim::Host& host) {
  using Query = shim::Call<api::clGetCommandQueueInfo>;
  always_around<api::clGetCommandQueueInfo>(
      host,
      [this](const Query& call) {
        // The driver's list may not fit the room that the program has made for its own.
        auto& args = call.args();
        if (args.param_name == CL_QUEUE_PROPERTIES_ARRAY && hidden_list(args.command_queue)) {
          call.slot<void*>() = std::exchange(args.param_value, nullptr);
        }
      },
      [this](const Query& call) {
        auto& args = call.args();
        args.param_value = call.slot<void*>() != nullptr ? call.slot<void*>() : args.param_value;
        auto* values = static_cast<cl_queue_properties*>(args.param_value);
        if (call.result() != CL_SUCCESS || !hides_profiling(args.command_queue)) {
          return;
        }
        if (args.param_name == CL_QUEUE_PROPERTIES && values != nullptr) {
          *values &= ~kProfiling;
        }
        const std::optional<Properties> list = hidden_list(args.command_queue);
        if (args.param_name != CL_QUEUE_PROPERTIES_ARRAY || !list) {
          return;
        }
        const size_t size = list->size() * sizeof *values;
        if (args.param_value_size_ret != nullptr) {
          *args.param_value_size_ret = size;
        }
        if (values != nullptr && args.param_value_size < size) {
          call.result() = CL_INVALID_VALUE;
        } else if (values != nullptr) {
          std::ranges::copy(*list, values);
        }
      });
}

// The call goes on to the driver, so that the plugins further in see it.
void Queues::hide_times(shim::Host& host) {
  using Query = shim::Call<api::clGetEventProfilingInfo>;
  const auto is_hidden = [this](cl_event event) {
    return has_hidden_ && hides_profiling(queue_of(event));
  };
  always_around<api::clGetEventProfilingInfo>(
      host,
      [is_hidden](const Query& call) {
        if (auto& args = call.args(); is_hidden(args.event)) {
          call.slot<Outputs>() = {std::exchange(args.param_value, nullptr),
                                  std::exchange(args.param_value_size_ret, nullptr)};
        }
      },
      [is_hidden](const Query& call) {
        if (auto& args = call.args(); args.param_value == nullptr &&
                                      args.param_value_size_ret == nullptr &&
                                      is_hidden(args.event)) {
          args.param_value = call.slot<Outputs>().value;
          args.param_value_size_ret = call.slot<Outputs>().size_ret;
          call.result() = call.answered() ? call.result() : CL_PROFILING_INFO_NOT_AVAILABLE;
        }
      });
}

}  // namespace device_trace::opencl
