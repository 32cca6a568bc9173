#include "runtime/dispatch/cost.hpp"

#include <algorithm>

#include "runtime/dispatch/attachment.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/runtime.hpp"

namespace shim {
namespace {

// Calls are timed in bursts, since the first of a burst finds the timing code cold. The gaps grow
// with the count of calls, so that a busy thread pays next to nothing.
constexpr uint64_t kBurstCalls = 8;
constexpr uint64_t kLongestGap = 16'381;

struct Meter {
  uint64_t charged_ticks;
  uint64_t calls;
  uint64_t gap;  // before this burst
  uint64_t burst_calls;
  uint64_t burst_ticks;
  uint64_t longest_ticks;
};
__attribute__((tls_model("initial-exec"))) thread_local Meter meter;

uint64_t read_ticks() { return shim_read_clock(Runtime::get().recorder().clock()); }

// Each gap is charged half at the burst before it, and half at the one after.
void end_burst() {
  const uint64_t gap = std::min(meter.calls / kBurstCalls, kLongestGap);
  // Without the longest too, which may have lost the processor.
  const uint64_t ticks = meter.burst_ticks - meter.longest_ticks;
  charge_cost(ticks * (meter.gap + gap) / (2 * (kBurstCalls - 2)));
  meter = {meter.charged_ticks, meter.calls + kBurstCalls + gap, gap, 0, 0, 0};
  current.untimed_calls = static_cast<int>(gap);
}

}  // namespace

void charge_cost(uint64_t ticks) {
  if (is_attached) {
    check_lease();
  }
  // It is reported as a share of the recorded time.
  if (!capture::is_window_open(__atomic_load_n(&window_page.state, __ATOMIC_RELAXED))) {
    return;
  }
  meter.charged_ticks += ticks;
  if (current.thread != nullptr) {
    current.thread->status->cost_ticks += ticks;
  } else {
    __atomic_fetch_add(&Runtime::get().recorder().facts().cost_ticks, ticks, __ATOMIC_RELAXED);
  }
}

void Stopwatch::resume() {
  charged_at_start_ = meter.charged_ticks;
  const uint64_t before = read_ticks();
  start_ticks_ = read_ticks();
  reading_ticks_ = start_ticks_ - before;
}

void Stopwatch::pause() {
  const auto ticks = static_cast<int64_t>(read_ticks() - start_ticks_ - reading_ticks_ -
                                          (meter.charged_ticks - charged_at_start_));
  ticks_ += static_cast<uint64_t>(std::max<int64_t>(ticks, 0));
}

void Stopwatch::charge() {
  pause();
  charge_cost(ticks_);
}

void Stopwatch::charge_as_sample() {
  charge();
  current.untimed_calls = 0;
  if (meter.burst_calls++ != 0) {
    meter.burst_ticks += ticks_;
    meter.longest_ticks = std::max(meter.longest_ticks, ticks_);
  }
  if (meter.burst_calls >= kBurstCalls) {
    end_burst();
  }
}

}  // namespace shim
