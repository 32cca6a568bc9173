// HostProfiler: times every host call.
#include <optional>
#include <shim/plugin.hpp>

#include "totals.hpp"
#include "tracer.hpp"

namespace host_profiler {

class HostProfiler {
 public:
  explicit HostProfiler(shim::Host& host) {
    host.follow_start_and_stop(!host.setting<bool>("start_disabled"));
    const shim::Filter filter{host.setting<std::string>("apis"),
                              host.setting<std::string>("functions")};
    if (host.setting<std::string>("mode") == "totals") {
      totals_.emplace(host, filter);
    } else {
      tracer_.emplace(host, filter);
    }
  }

  void recording_changed(bool /*recording*/) { forget_files(); }

  void after_fork() {
    forget_files();
    if (totals_) {
      totals_->restart_after_fork();
    }
  }

 private:
  void forget_files() {
    if (tracer_) {
      tracer_->files().forget(SHIM_MANY_DESCRIPTORS);
    }
  }

  std::optional<Tracer> tracer_;
  std::optional<Totals> totals_;
};

}  // namespace host_profiler

SHIM_PLUGIN(host_profiler::HostProfiler);
