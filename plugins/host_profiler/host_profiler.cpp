// HostProfiler: times every host call.
#include <algorithm>
#include <optional>
#include <shim/plugin.hpp>

#include "profiler/host_part.hpp"
#include "totals.hpp"
#include "tracer.hpp"

namespace host_profiler {

class HostProfiler {
 public:
  explicit HostProfiler(shim::Host& host) : host_(host), gaudi_(host) {
    if (!host.in_program()) {
      return;
    }
    host.leave_arguments();
    host.follow_start_and_stop(!host.setting<bool>("start_disabled"));
    const shim::Filter filter{host.setting<std::string>("apis") + gaudi_.api_exclusions(),
                              host.setting<std::string>("functions")};
    Totals& totals = totals_.emplace(host);
    if (host.setting<std::string>("mode") == "totals") {
      totals.subscribe(filter);
    } else {
      tracer_.emplace(host, filter, totals);
    }
  }

  void recording_changed(bool /*recording*/) {
    shim::capture_of(host_).claim_all_bytes(host_.raw(), false);
    if (tracer_) {
      tracer_->files().forget(SHIM_MANY_DESCRIPTORS);
      tracer_->miss_bytes();
    }
  }

  void process(const shim::Run& run) const {
    gaudi_.process(run);
    if (!host_.setting<std::string>("functions").empty() &&
        std::ranges::any_of(run.processes(),
                            [](const shim_process* each) { return each->rank >= 0; })) {
      host_.log("MPI calls that 'functions' leaves out count as time outside MPI");
    }
  }

  void after_fork() {
    gaudi_.after_fork();
    if (totals_) {
      totals_->restart_after_fork();
    }
  }

 private:
  const shim::Host& host_;
  gaudi::HostPart gaudi_;
  std::optional<Totals> totals_;
  std::optional<Tracer> tracer_;
};

}  // namespace host_profiler

SHIM_PLUGIN(host_profiler::HostProfiler);
