// The events that the program holds: the arrows that start at them, what it may ask about them,
// and its waits.
#pragma once

#include "commands.hpp"
#include "hooks.hpp"

namespace device_trace::opencl {

class Events {
 public:
  Events(shim::Host& host, Commands& commands);

  // Another thread may have held the lock.
  void restart_after_fork() { new (&state_) State(); }

  uint64_t new_flow() const { return capture_.flow_ids(host_.raw(), 1); }

  // The program has been given this event.
  void add(cl_event event, uint64_t flow);

  std::vector<uint64_t> flows_of(std::span<const cl_event> events);

 private:
  struct Held {
    uint64_t flow;
    uint64_t references;
  };

  struct State {
    std::mutex mutex;
    std::unordered_map<cl_event, Held> held;
    std::atomic<bool> is_empty = true;
  };

  void count_reference(cl_event event, bool is_retained);
  void watch_user_events(shim::Host& host);
  void watch_queries(shim::Host& host);
  void watch_waits(shim::Host& host);

  const shim::Host& host_;
  const shim_capture& capture_;
  Commands& commands_;
  State state_;
};

}  // namespace device_trace::opencl
