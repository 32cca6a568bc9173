// What the Gaudi profiler asks of the plugin that records host calls.
#pragma once

#include <memory>
#include <shim/run.hpp>

namespace gaudi {

class SynapseControl;

// It answers the synProfiler calls in the program, and asks for the merged files afterwards.
class HostPart {
 public:
  explicit HostPart(shim::Host& host);
  HostPart(const HostPart&) = delete;
  HostPart& operator=(const HostPart&) = delete;
  ~HostPart();

  // As in ",!synapse,!hccl", for those that the settings under api_group turn off.
  std::string api_exclusions() const;

  void after_fork();
  void process(const shim::Run& run) const;

 private:
  const shim::Host& host_;
  std::unique_ptr<SynapseControl> control_;  // null outside the program
};

}  // namespace gaudi
