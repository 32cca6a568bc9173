// Places a device's times on the host's clock.
#pragma once

#include <shim/support/clock_anchor.hpp>

namespace device_trace {

using shim::now_ns;

// On the device's clock. Zero where the driver gave none.
struct DeviceTimes {
  uint64_t queued_ns = 0;
  uint64_t submitted_ns = 0;
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;

  bool has_delays() const {
    return queued_ns != 0 && queued_ns <= submitted_ns && submitted_ns <= start_ns;
  }
};

// The enqueue call, and when the host knew that the command was over.
struct HostTimes {
  int64_t called_ns = 0;
  int64_t returned_ns = 0;
  int64_t seen_ns = 0;
};

// False for a missing start or end, and for a duration that no drift can explain.
bool are_credible(const DeviceTimes& device, const HostTimes& host);

// Each command bounds the offset between the clocks. The offset moves only as far as those bounds
// demand, so it follows any drift, and between moves the device's own distances are kept exactly.
class DeviceClock {
 public:
  // The host's time of the command's start. Its times must be credible.
  int64_t place(const DeviceTimes& device, const HostTimes& host);

 private:
  bool is_set_ = false;
  uint64_t origin_ns_ = 0;  // device times count from here, since they may use all 64 bits
  int64_t offset_ns_ = 0;
  int64_t learned_ns_ = 0;  // the host's time of the latest evidence that moved the offset
  int64_t last_end_ns_ = INT64_MIN;
  int64_t last_offset_ns_ = 0;  // with which that end was placed
};

}  // namespace device_trace
