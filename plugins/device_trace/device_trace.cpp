// DeviceTrace: records when a real device ran each command, by the driver's own times.
#include <shim/plugin.hpp>

#include "selection.hpp"

#ifdef SHIM_WITH_OPENCL
#include "opencl/tracer.hpp"
#endif

namespace device_trace {

class DeviceTrace {
 public:
  explicit DeviceTrace(shim::Host& host) : selection_(host) {
    host.follow_start_and_stop(!selection_.waits_for_program());
#ifdef SHIM_WITH_OPENCL
    opencl_ = std::make_unique<opencl::Tracer>(host, selection_);
#endif
  }

  void recording_changed(bool recording) {
    if (recording) {
      selection_.program_started();
    }
  }

#ifdef SHIM_WITH_OPENCL
  void after_fork() { opencl_->restart_after_fork(); }
#endif

 private:
  Selection selection_;
#ifdef SHIM_WITH_OPENCL
  std::unique_ptr<opencl::Tracer> opencl_;
#endif
};

}  // namespace device_trace

SHIM_PLUGIN(device_trace::DeviceTrace);
