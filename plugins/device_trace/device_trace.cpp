// DeviceTrace: records when a real device ran each command, by the driver's own times.
#include <shim/plugin.hpp>

#include "selection.hpp"

#ifdef SHIM_WITH_CUDA
#include "cuda/tracer.hpp"
#endif
#ifdef SHIM_WITH_OPENCL
#include "opencl/tracer.hpp"
#endif

namespace device_trace {

class DeviceTrace {
 public:
  explicit DeviceTrace(shim::Host& host) : host_(host), selection_(host) {
    host.follow_start_and_stop(!selection_.waits_for_program());
#ifdef SHIM_WITH_OPENCL
    opencl_ = std::make_unique<opencl::Tracer>(host, selection_);
#endif
#ifdef SHIM_WITH_CUDA
    cuda_ = std::make_unique<cuda::Tracer>(host, selection_);
#endif
  }

  void finish() const {
#ifdef SHIM_WITH_CUDA
    cuda_->finish();
#endif
    if (const std::string shortfall = selection_.shortfall(); !shortfall.empty()) {
      shim::capture_of(host_).warn(host_.raw(), shortfall.c_str());
    }
  }

  void recording_changed(bool recording) {
    if (recording) {
      selection_.program_started();
    }
#ifdef SHIM_WITH_CUDA
    cuda_->recording_changed(recording);
#endif
  }

  void after_fork() {
#ifdef SHIM_WITH_OPENCL
    opencl_->restart_after_fork();
#endif
#ifdef SHIM_WITH_CUDA
    cuda_->restart_after_fork();
#endif
  }

 private:
  const shim::Host& host_;
  Selection selection_;
#ifdef SHIM_WITH_OPENCL
  std::unique_ptr<opencl::Tracer> opencl_;
#endif
#ifdef SHIM_WITH_CUDA
  std::unique_ptr<cuda::Tracer> cuda_;
#endif
};

}  // namespace device_trace

SHIM_PLUGIN(device_trace::DeviceTrace);
