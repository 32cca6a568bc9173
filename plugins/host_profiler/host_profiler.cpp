// HostProfiler: times every host call.
#include <algorithm>
#include <optional>
#include <shim/plugin.hpp>

#include "merged_files.hpp"
#include "synapse_control.hpp"
#include "totals.hpp"
#include "tracer.hpp"

namespace host_profiler {

class HostProfiler {
 public:
  explicit HostProfiler(shim::Host& host) : host_(host) {
    if (!host.in_program()) {
      announce_merged_files(host);
      return;
    }
    host.follow_start_and_stop(!host.setting<bool>("start_disabled"));
    synapse_.emplace(host, host.setting<bool>("start_disabled"));
    const shim::Filter filter{wanted_apis(host), host.setting<std::string>("functions")};
    if (host.setting<std::string>("mode") == "totals") {
      totals_.emplace(host, filter);
    } else {
      tracer_.emplace(host, filter);
    }
  }

  void recording_changed(bool /*recording*/) { forget_files(); }

  void process(const shim::Run& run) const {
    request_merged_files(host_, run);
    if (host_.setting<uint32_t>("call_sites") != 0 &&
        host_.setting<std::string>("mode") == "totals") {
      host_.log("'call_sites' has no effect in the mode 'totals'");
    }
    if (!host_.setting<std::string>("functions").empty() &&
        std::ranges::any_of(run.processes(),
                            [](const shim_process* each) { return each->rank >= 0; })) {
      host_.log("MPI calls that 'functions' leaves out count as time outside MPI");
    }
  }

  void after_fork() {
    synapse_->after_fork();
    forget_files();
    if (totals_) {
      totals_->restart_after_fork();
    }
  }

 private:
  static std::string wanted_apis(const shim::Host& host) {
    auto apis = host.setting<std::string>("apis");
    for (const auto& [field, exclusion] : {std::pair("api_group.SYNAPSE", ",!synapse"),
                                           {"api_group.HCCL", ",!hccl"},
                                           {"api_group.HLTHUNK", ",!hlthunk"},
                                           {"api_group.SCAL", ",!scal"}}) {
      apis += host.setting<bool>(field) ? "" : exclusion;
    }
    return apis;
  }
  void forget_files() {
    if (tracer_) {
      tracer_->files().forget(SHIM_MANY_DESCRIPTORS);
    }
  }

  const shim::Host& host_;
  std::optional<SynapseControl> synapse_;
  std::optional<Tracer> tracer_;
  std::optional<Totals> totals_;
};

}  // namespace host_profiler

SHIM_PLUGIN(host_profiler::HostProfiler);
