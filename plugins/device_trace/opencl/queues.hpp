// Turns profiling on in the program's queues, and keeps that from the program.
#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>

#include "commands.hpp"
#include "hooks.hpp"

namespace device_trace::opencl {

class Queues {
 public:
  Queues(shim::Host& host, Commands& commands);

  // Another thread may have held the lock, and the child cannot use its parent's queues.
  void restart_after_fork() { new (&state_) State(); }

 private:
  using Properties = std::vector<cl_queue_properties>;

  struct Queue {
    uint64_t references = 1;  // the program's
    bool hides_profiling = false;
    Properties properties;  // as the program gave them; empty if it gave no list
  };

  struct State {
    std::mutex mutex;
    std::unordered_map<cl_command_queue, Queue> queues;
    // Their events may still be asked for times.
    std::deque<cl_command_queue> released;
  };

  template <class Function>
  void watch_creation_with_list(shim::Host& host);
  void watch_references(shim::Host& host);
  void hide_properties(shim::Host& host);
  void hide_times(shim::Host& host);

  void created(cl_command_queue handle, Queue queue);
  void released(cl_command_queue handle);
  bool hides_profiling(cl_command_queue handle);
  std::optional<Properties> hidden_list(cl_command_queue handle);

  Commands& commands_;
  State state_;
  std::atomic<bool> has_hidden_ = false;
};

}  // namespace device_trace::opencl
