#include "profiler/host_part.hpp"

#include "profiler/merged_files.hpp"
#include "profiler/synapse_control.hpp"

namespace gaudi {

HostPart::HostPart(shim::Host& host) : host_(host) {
  if (host.in_program()) {
    control_ = std::make_unique<SynapseControl>(host, host.setting<bool>("start_disabled"));
  } else {
    announce_merged_files(host);
  }
}

HostPart::~HostPart() = default;

std::string HostPart::api_exclusions() const {
  std::string exclusions;
  for (const auto& [field, exclusion] : {std::pair("api_group.SYNAPSE", ",!synapse"),
                                         {"api_group.HCCL", ",!hccl"},
                                         {"api_group.HLTHUNK", ",!hlthunk"},
                                         {"api_group.SCAL", ",!scal"}}) {
    exclusions += host_.setting<bool>(field) ? "" : exclusion;
  }
  return exclusions;
}

void HostPart::after_fork() { control_->after_fork(); }

void HostPart::process(const shim::Run& run) const { request_merged_files(host_, run); }

}  // namespace gaudi
