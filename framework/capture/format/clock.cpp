#include "capture/format/clock.hpp"

#include <shim/support/rounding.hpp>

#include "arch/counter.hpp"

namespace shim::capture {
namespace {

int64_t read_ns(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

}  // namespace

shim_clock fastest_clock() {
  return arch::has_steady_counter() ? SHIM_CLOCK_COUNTER : SHIM_CLOCK_MONOTONIC;
}

Anchor read_anchor(shim_clock clock) {
  // The tightest of a few tries, since any one may be interrupted.
  Anchor best{};
  uint64_t narrowest = UINT64_MAX;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const uint64_t before = shim_read_clock(clock);
    const int64_t monotonic_ns = read_ns(CLOCK_MONOTONIC);
    const uint64_t width = shim_read_clock(clock) - before;
    if (width < narrowest) {
      narrowest = width;
      best = {
          clock == SHIM_CLOCK_COUNTER ? before + width / 2 : static_cast<uint64_t>(monotonic_ns),
          monotonic_ns, read_ns(CLOCK_REALTIME)};
    }
  }
  return best;
}

void ClockFit::add(const Anchor& anchor) {
  if (anchor.ticks == 0) {
    return;
  }
  if (earliest_.ticks == 0 || anchor.ticks < earliest_.ticks) {
    earliest_ = anchor;
  }
  if (anchor.ticks > latest_.ticks) {
    latest_ = anchor;
  }
}

void ClockFit::correct(double offset_ns, double drift) {
  offset_ns_ += static_cast<uint64_t>(
      nearest_integer(offset_ns + drift * static_cast<double>(earliest_ns())));
  scaled_ns_per_tick_ += nearest_integer(drift * static_cast<double>(scaled_ns_per_tick_));
}

void ClockFit::set_origin(int64_t unix_ns) {
  const auto ticks = static_cast<long double>(latest_.ticks - earliest_.ticks);
  const long double nanoseconds =
      static_cast<long double>(latest_.monotonic_ns) - earliest_.monotonic_ns;
  // The bounds matter only to a damaged file.
  const long double rate = std::clamp(ticks > 0 ? nanoseconds / ticks : 1, 0.001L, 1000.0L);
  scaled_ns_per_tick_ = nearest_integer(rate * (1ULL << kScaleBits));
  offset_ns_ = static_cast<uint64_t>(earliest_unix_ns() - unix_ns);
}

}  // namespace shim::capture
