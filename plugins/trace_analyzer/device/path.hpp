// The chain of host calls and device work that the last work had to wait for.
#pragma once

#include <array>

#include "device/scene.hpp"

namespace trace_analyzer::device {

class Path {
 public:
  enum Cause : uint8_t {
    kHost,
    kLaunchDelay,
    kCompute,
    kCopy,
    kCommunication,
    kOtherWork,
    kKernelWait,
    kUnknown,
    kUnobserved,
    kCauses
  };

  // What the time is named by. With `is_before`, it is the time before a call or work of that name.
  struct Label {
    Cause cause;
    const char* name;
    bool is_before = false;

    auto operator<=>(const Label&) const = default;
  };

  struct Share {
    uint64_t count = 0;
    int64_t time_ns = 0;
  };

  const Stream* last_stream = nullptr;
  Interval time;
  std::array<int64_t, kCauses> causes_ns{};
  std::map<Label, Share> shares;
  // From the end of awaited work to the return of its sync. It is in no cause.
  int64_t sync_ns = 0;
  uint64_t sync_edges = 0;
  uint64_t inferred_edges = 0;
};

// There must be a command.
Path find_critical_path(const Scene& scene);

}  // namespace trace_analyzer::device
