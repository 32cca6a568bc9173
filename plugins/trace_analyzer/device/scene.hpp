// What each of the analyses of streams is given.
#pragma once

#include "device/commands.hpp"

namespace trace_analyzer::device {

struct Scene {
  const DeviceWork& work;
  const Commands& commands;
  const HostCalls& calls;

  // Null if it is not known.
  const HostCall* call_of(const Command& command) const {
    return command.call != kNone ? &calls[command.call] : nullptr;
  }

  bool is_simulated() const {
    return std::ranges::any_of(work.devices(),
                               [](const shim_track* track) { return shim::is_simulated(*track); });
  }
};

}  // namespace trace_analyzer::device
