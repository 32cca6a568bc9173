// DeviceTrace's CUDA side: the hooks.
#pragma once

#include <atomic>
#include <shim/host.hpp>

#include "selection.hpp"

namespace device_trace::cuda {

class Session;

class Tracer {
 public:
  Tracer(shim::Host& host, Selection& selection);

  void recording_changed(bool recording);

  // A child cannot use the CUDA that its parent started.
  void restart_after_fork() { session_ = nullptr; }

  void finish() const;

 private:
  shim_hooks hooks_for(const shim_function& function);
  shim_hooks launch_hooks(const shim_function& function);
  shim_hooks capture_hooks(bool begins);
  void start_session(void* library);

  shim::Host& host_;
  Selection& selection_;
  std::atomic<bool> is_recording_;
  std::atomic<Session*> session_ = nullptr;
  std::atomic<int> open_captures_ = 0;
  shim::PerThread<uint32_t> latest_launch_;
};

}  // namespace device_trace::cuda
