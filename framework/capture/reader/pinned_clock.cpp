#include "capture/reader/pinned_clock.hpp"

#include <cmath>

namespace shim::capture {
namespace {

Json json_of_anchor(const Anchor& anchor) {
  return Json::Array{anchor.ticks, anchor.monotonic_ns, anchor.unix_ns};
}

Anchor anchor_in(const Json& stored) {
  const Json::Array& items = stored.items();
  return items.size() != 3 || items[0].integer() < 0
             ? Anchor{}
             : Anchor{static_cast<uint64_t>(items[0].integer()), items[1].integer(),
                      bounded_date(items[2].integer())};
}

}  // namespace

std::optional<PinnedClock> PinnedClock::from_json(const Json& stored) {
  const PinnedClock pinned{anchor_in(stored["first"]), anchor_in(stored["second"]),
                           bounded_date(stored["origin_unix_ns"].integer())};
  return pinned.first.ticks != 0 && pinned.second.ticks > pinned.first.ticks &&
                 pinned.origin_unix_ns >= pinned.first.unix_ns
             ? std::optional(pinned)
             : std::nullopt;
}

Json PinnedClock::json() const {
  return Json::Object{{"first", json_of_anchor(first)},
                      {"second", json_of_anchor(second)},
                      {"origin_unix_ns", origin_unix_ns}};
}

ClockFit PinnedClock::fit() const {
  ClockFit line;
  line.add(first);
  line.add(second);
  line.set_origin(origin_unix_ns);
  return line;
}

double PinnedClock::error_at(const Anchor& anchor) const {
  const long double passed_ns = static_cast<long double>(anchor.monotonic_ns) - first.monotonic_ns;
  const long double error_ns = fit().duration_ns(anchor.ticks - first.ticks) - passed_ns;
  return static_cast<double>(std::abs(error_ns) / (1000 + std::abs(passed_ns) / 1'000'000));
}

}  // namespace shim::capture
