// DeviceTrace's OpenCL side.
#pragma once

#include "enqueues.hpp"
#include "queues.hpp"

namespace device_trace::opencl {

class Tracer {
 public:
  Tracer(shim::Host& host, Selection& selection)
      : commands_(host, selection), queues_(host, commands_), events_(host, commands_) {
    watch_enqueues(host, commands_, events_);
  }

  void restart_after_fork() {
    commands_.restart_after_fork();
    queues_.restart_after_fork();
    events_.restart_after_fork();
  }

 private:
  Commands commands_;
  Queues queues_;
  Events events_;
};

}  // namespace device_trace::opencl
