#include "enqueues.hpp"

#include <shim/device.h>

namespace device_trace::opencl {
namespace {

// One parameter of a function, which may lack it.
template <class Type>
class Param {
 public:
  Param(const shim_function& function, std::initializer_list<const char*> names) {
    for (const char* name : names) {
      field_ = field_ != nullptr ? field_ : shim_find_param(&function, name);
    }
  }

  bool exists() const { return field_ != nullptr; }
  Type& in(const shim::AnyCall& call) const {
    return *static_cast<Type*>(shim_arg(&call.raw(), field_));
  }
  Type of(const shim::AnyCall& call) const { return exists() ? in(call) : Type{}; }

 private:
  const shim_field* field_ = nullptr;
};

// As in "1024x768".
std::string show_sizes(const size_t* sizes, cl_uint count) {
  std::string text;
  for (cl_uint index = 0; sizes != nullptr && index < count; ++index) {
    text += (index == 0 ? "" : "x") + std::to_string(sizes[index]);
  }
  return text;
}

// Null where the function does not tell, as for a map, a migration or a copy between pointers.
const char* direction_of(std::string_view function) {
  for (const auto& [start, direction] : {std::pair("clEnqueueRead", SHIM_DIRECTION_TO_HOST),
                                         {"clEnqueueWrite", SHIM_DIRECTION_TO_DEVICE},
                                         {"clEnqueueCopy", SHIM_DIRECTION_ON_DEVICE},
                                         {"clEnqueueFill", SHIM_DIRECTION_FILL},
                                         {"clEnqueueSVMMemFill", SHIM_DIRECTION_FILL},
                                         {"clEnqueueMemFill", SHIM_DIRECTION_FILL},
                                         {"clEnqueueMemset", SHIM_DIRECTION_FILL}}) {
    if (function.starts_with(start)) {
      return direction;
    }
  }
  return nullptr;
}

class Enqueue {
 public:
  Enqueue(const shim_function& function, Commands& commands, Events& events)
      : function_(function), commands_(commands), events_(events) {}

  bool has_event() const { return event_.exists(); }

  void enter(const shim::AnyCall& call) const {
    auto enqueued = std::make_unique<Enqueued>();
    Command& command = enqueued->command;
    // Now, since the new event may be written over the list.
    if (const cl_event* list = wait_list_.of(call)) {
      command.awaited_flows = events_.flows_of({list, wait_count_.of(call)});
    }
    // clEnqueueMarker must still fail without an event.
    if (event_.in(call) == nullptr && wait_list_.exists()) {
      event_.in(call) = &enqueued->event;
    }
    command.enqueue_flow = shim_start_flow(&call.raw(), events_.new_flow());
    enqueued->latest_at_call = commands_.latest_number();
    command.host.called_ns = now_ns();
    call.slot<Enqueued*>() = enqueued.release();
  }

  void exit(const shim::AnyCall& call) const {
    const int64_t returned_ns = now_ns();
    const std::shared_ptr<Enqueued> enqueued(call.slot<Enqueued*>());
    if (enqueued == nullptr || call.unfinished()) {
      return;
    }
    cl_event*& event = event_.in(call);
    event = event == &enqueued->event ? nullptr : event;
    if (call.answered() || call.fact("error") != CL_SUCCESS) {
      return;
    }
    Command& command = enqueued->command;
    if (event != nullptr && loaded().clRetainEvent(*event) == CL_SUCCESS) {
      enqueued->event = *event;
      command.own_flow = events_.new_flow();
      events_.add(*event, command.own_flow);
    }
    if (enqueued->event != nullptr) {
      command.host.returned_ns = returned_ns;
      describe(call, command);
      commands_.add(queue_.exists() ? queue_.in(call) : queue_of(enqueued->event), enqueued,
                    is_blocking_.of(call) != CL_FALSE);
    }
  }

 private:
  void describe(const shim::AnyCall& call, Command& command) const {
    command.kind = function_.kind == SHIM_KIND_UNKNOWN ? uint32_t{SHIM_KIND_SYNC} : function_.kind;
    if (kernel_.exists()) {
      command.name = text_of(loaded().clGetKernelInfo, kernel_.in(call), CL_KERNEL_FUNCTION_NAME);
      command.global_size = show_sizes(global_size_.of(call), dimensions_.of(call));
      command.local_size = show_sizes(local_size_.of(call), dimensions_.of(call));
      command.global_offset = show_sizes(global_offset_.of(call), dimensions_.of(call));
      return;
    }
    command.name = call.name().substr(std::string_view("clEnqueue").size());
    command.direction = direction_;
    command.is_blocking = is_blocking_.of(call) != CL_FALSE;
    command.bytes = call.fact("bytes");
    if (const size_t* region = region_.of(call); region != nullptr && image_.exists()) {
      command.bytes =
          region[0] * region[1] * region[2] *
          value_of<size_t>(loaded().clGetImageInfo, image_.in(call), CL_IMAGE_ELEMENT_SIZE);
    }
  }

  const shim_function& function_;
  Commands& commands_;
  Events& events_;
  const char* direction_ = direction_of(function_.name);
  Param<cl_command_queue> queue_{function_, {"command_queue"}};
  Param<cl_event*> event_{function_, {"event"}};
  Param<cl_uint> wait_count_{function_, {"num_events_in_wait_list"}};
  Param<const cl_event*> wait_list_{function_, {"event_wait_list"}};
  Param<cl_bool> is_blocking_{
      function_, {"blocking", "blocking_read", "blocking_write", "blocking_map", "blocking_copy"}};
  Param<cl_kernel> kernel_{function_, {"kernel"}};
  Param<cl_uint> dimensions_{function_, {"work_dim"}};
  Param<const size_t*> global_size_{function_, {"global_work_size"}};
  Param<const size_t*> local_size_{function_, {"local_work_size"}};
  Param<const size_t*> global_offset_{function_, {"global_work_offset"}};
  Param<cl_mem> image_{function_, {"image", "src_image", "dst_image"}};
  Param<const size_t*> region_{function_, {"region"}};
};

}  // namespace

void watch_enqueues(shim::Host& host, Commands& commands, Events& events) {
  host.for_each_function({"opencl", "clEnqueue*"}, [&](const shim_function& function, uint32_t) {
    const auto enqueue = std::make_shared<const Enqueue>(function, commands, events);
    return enqueue->has_event()
               ? host.hooks([enqueue](const shim::AnyCall& call) { enqueue->enter(call); },
                            [enqueue](const shim::AnyCall& call) { enqueue->exit(call); })
               : shim_hooks{};
  });
}

}  // namespace device_trace::opencl
