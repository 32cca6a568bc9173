#include "device_clock.hpp"

#include <algorithm>

namespace device_trace {
namespace {

// HostProfiler, further in, reads the clock a little after a call begins and before it ends.
constexpr int64_t kMarginNs = 1000;

constexpr int64_t kCoarsestTimerNs = 10'000'000;

}  // namespace

bool are_credible(const DeviceTimes& device, const HostTimes& host) {
  const auto longest_ns =
      static_cast<uint64_t>(2 * (host.seen_ns - host.called_ns) + kCoarsestTimerNs);
  return device.start_ns != 0 && device.start_ns <= device.end_ns &&
         device.end_ns - device.start_ns <= longest_ns;
}

int64_t DeviceClock::place(const DeviceTimes& device, const HostTimes& host) {
  // A clock that jumps by years has been reset, and would overflow what follows.
  constexpr uint64_t kFarNs = uint64_t{1} << 58;
  if (!is_set_ || device.start_ns - origin_ns_ + kFarNs > 2 * kFarNs) {
    *this = {};
    is_set_ = true;
    origin_ns_ = device.start_ns;
    // From the late end, since plugins further in may have held the call up before the driver got
    // it.
    offset_ns_ = host.seen_ns;
  }
  const auto start_ns = static_cast<int64_t>(device.start_ns - origin_ns_);
  const auto end_ns = static_cast<int64_t>(device.end_ns - origin_ns_);
  const auto move_to = [this](int64_t offset_ns, int64_t evidence_ns) {
    learned_ns_ = offset_ns != offset_ns_ ? std::max(learned_ns_, evidence_ns) : learned_ns_;
    offset_ns_ = offset_ns;
  };

  // It was queued during its call. After a long wait in the queue, newer evidence counts for more.
  if (device.queued_ns != 0 && device.start_ns - device.queued_ns < kFarNs &&
      host.called_ns >= learned_ns_) {
    const auto queued_ns = static_cast<int64_t>(device.queued_ns - origin_ns_);
    move_to(std::clamp(offset_ns_, host.called_ns - queued_ns, host.returned_ns - queued_ns),
            host.called_ns);
  }
  // What followed other work on the device must not come to overlap it.
  if (last_end_ns_ != INT64_MIN && start_ns >= last_end_ns_) {
    offset_ns_ = std::max(offset_ns_, last_offset_ns_ - (start_ns - last_end_ns_));
  }
  // It ran between its call and the host's seeing it complete. If it is too long, the call wins.
  const int64_t lowest_ns = host.called_ns - start_ns;
  const int64_t highest_ns = std::max(lowest_ns, host.seen_ns - end_ns);
  const int64_t margin_ns = std::min(kMarginNs, (highest_ns - lowest_ns) / 2);
  move_to(std::min(offset_ns_, highest_ns - margin_ns), host.seen_ns);
  move_to(std::max(offset_ns_, lowest_ns + margin_ns), host.called_ns);

  if (end_ns > last_end_ns_) {
    last_end_ns_ = end_ns;
    last_offset_ns_ = offset_ns_;
  }
  return start_ns + offset_ns_;
}

}  // namespace device_trace
