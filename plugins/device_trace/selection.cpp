#include "selection.hpp"

namespace device_trace {
namespace {

// The phases that take everything still honour ranges.
std::string counting_phase(const std::string& phase, const std::string& ranges) {
  if (phase != "device-acq" && phase != "profileApi") {
    return phase;
  }
  const shim::Ranges given(ranges);
  const shim::Ranges::Range* first = given.find(1);
  return first != nullptr && first->last == shim::Ranges::kEndless ? phase : "multi-enq";
}

}  // namespace

Selection::Selection(const shim::Host& host)
    : Selection(host.setting<std::string>("phase"), host.setting<std::string>("ranges")) {}

Selection::Selection(const std::string& phase, const std::string& ranges)
    : waits_for_program_(phase == "profileApi"), phases_(counting_phase(phase, ranges), ranges) {}

std::string Selection::shortfall() const {
  return has_traced_ || passed_over_ == 0 ? ""
                                          : "DeviceTrace's phase and ranges took none of the " +
                                                std::to_string(passed_over_) + " commands";
}

std::optional<int64_t> Selection::take(Count& count, uint32_t kind) {
  count.counter.is_open |= !phases_.counts_launches() && !phases_.counts_copies();
  shim::Phases::Turn turn{count.counter.is_open, false, false, ""};
  if (kind == SHIM_KIND_COMPUTE) {
    turn = phases_.launch(count.counter);
  } else if (kind == SHIM_KIND_COPY) {
    turn = phases_.copy(count.counter);
  }
  if (!turn.is_traced) {
    ++passed_over_;
    return std::nullopt;
  }
  has_traced_.store(true, std::memory_order_relaxed);
  if (const uint64_t starts = starts_;
      std::exchange(count.starts, starts) != starts || turn.opens) {
    count.window = ++windows_;
  }
  return count.window;
}

}  // namespace device_trace
