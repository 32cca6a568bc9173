// The launches that a thread made only after it had stood waiting for its device.
#pragma once

#include "device/scene.hpp"

namespace trace_analyzer::device {

struct Hold {
  enum Cause : uint8_t {
    // Between two kernels of one stream, with no copy that the host could have been waiting for.
    kNeedlessSync,
    kOtherSync,
    kBlockingCopy,
    kPageableCopy
  };

  Cause cause;
  uint32_t call;       // the first that waited
  int64_t blocked_ns;  // apart from a copy's own time
  int64_t released_ns;
};

// By the launching call that followed.
std::unordered_map<uint32_t, Hold> find_holds(const Scene& scene);

}  // namespace trace_analyzer::device
