#include "samples/wait_tally.hpp"

#include <shim/waits.h>

#include "tools/sums.hpp"

namespace trace_analyzer::samples {
namespace {

constexpr int64_t kMostCpuToEndNs = 4'000'000;
constexpr int64_t kMostBlockedToEndNs = 30'000'000;

void follow_ending(ThreadTally& thread, const WaitSpot& spot, int64_t time_ns) {
  add_to(thread.blocked_after_ns, time_ns);
  if (thread.final.cause.empty() || spot == thread.final ||
      thread.blocked_after_ns >
          std::min(kMostBlockedToEndNs, thread.spots[thread.final].time_ns / 4)) {
    thread.final = spot;
    thread.cpu_after_ns = thread.blocked_after_ns = 0;
  }
}

}  // namespace

bool WaitSpot::is_blocked() const { return cause != SHIM_FOR_CPU && cause != SHIM_FOR_UNKNOWN; }

void WaitTally::merge(WaitTally&& other) {
  threads.merge(other.threads);
  has_waits |= other.has_waits;
}

void WaitTally::add_instant(const shim_event& event) {
  const bool is_sample = shim_is_sample(&event);
  if (!is_sample && !shim_is_wait(&event)) {
    return;
  }
  ThreadTally& thread = threads[event.track];
  thread.track = event.track;
  const int64_t time_ns = shim_sample_ns(&event);
  if (is_sample) {
    add_to(thread.cpu_ns, time_ns);
    add_to(thread.cpu_after_ns, time_ns);
    thread.final = thread.cpu_after_ns > kMostCpuToEndNs ? WaitSpot{} : thread.final;
    thread.is_unfinished = false;
    return;
  }
  has_waits = true;
  const std::string_view cause = shim::text_attribute(event, SHIM_KEY_WAITS_FOR);
  const WaitSpot spot{event.stack, cause.empty() ? SHIM_FOR_UNKNOWN : cause};
  const int64_t flags = shim::number_attribute(event, SHIM_KEY_WAIT_FLAGS);
  thread.is_helper = (flags & SHIM_WAIT_OF_HELPER) != 0;
  add_to(thread.off_ns, time_ns);
  ThreadTally::Sum& sum = thread.spots[spot];
  add_to(sum.time_ns, time_ns);
  add_to(sum.joined_ns, (flags & SHIM_WAIT_JOINED) != 0 ? time_ns : 0);
  if (spot.is_blocked()) {
    thread.latest = spot;
    thread.is_unfinished = (flags & SHIM_WAIT_UNFINISHED) != 0;
    follow_ending(thread, spot, time_ns);
  }
}

}  // namespace trace_analyzer::samples
