#include "capture/reader/clock_alignment.hpp"

#include <shim/traits.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace shim {
namespace {

using Bound = ClockAlignment::Bound;

constexpr double kUnbounded = 1e30;
constexpr double kLargestDrift = 1e-3;

// The offsets that put every effect after its cause, for one drift.
struct Corridor {
  double low_ns = -kUnbounded;
  double high_ns = kUnbounded;

  double width_ns() const { return high_ns - low_ns; }
};

// For the second clock, from the bounds that lead to it and those that lead back.
ClockCorrection fit(std::span<const Bound> out, std::span<const Bound> back) {
  const auto corridor = [&](double drift) {
    Corridor allowed;
    for (const Bound& bound : out) {
      allowed.low_ns =
          std::max(allowed.low_ns, bound.least_ns - drift * (bound.time_ns - bound.least_ns));
    }
    for (const Bound& bound : back) {
      allowed.high_ns = std::min(allowed.high_ns, -bound.least_ns - drift * bound.time_ns);
    }
    return allowed;
  };
  if (out.empty() || back.empty()) {
    return {std::clamp(0.0, corridor(0).low_ns, corridor(0).high_ns), 0, std::nullopt};
  }
  // The width is concave in the drift.
  double low = -kLargestDrift;
  double high = kLargestDrift;
  constexpr int kSteps = 50;
  for (int step = 0; step < kSteps; ++step) {
    const double third = (high - low) / 3;
    if (corridor(low + third).width_ns() < corridor(high - third).width_ns()) {
      low += third;
    } else {
      high -= third;
    }
  }
  // A few messages allow almost any drift, so there is none unless it clearly fits better.
  const double best_ns = corridor(low).width_ns();
  const bool is_drifting = corridor(0).width_ns() < best_ns - std::abs(best_ns) / 2;
  const double drift = is_drifting ? low : 0;
  const Corridor allowed = corridor(drift);
  return {(allowed.low_ns + allowed.high_ns) / 2, drift, std::abs(allowed.width_ns()) / 2};
}

// `step` leads to a clock that `base` then corrects.
ClockCorrection combine(const ClockCorrection& base, const ClockCorrection& step) {
  return {base.offset_ns + step.offset_ns * (1 + base.drift),
          (1 + base.drift) * (1 + step.drift) - 1,
          base.error_ns && step.error_ns ? std::optional(*base.error_ns + *step.error_ns)
                                         : std::nullopt};
}

}  // namespace

void ClockAlignment::add(const shim_event& event, size_t clock) {
  const int64_t end_ns = event.start_ns + event.duration_ns;
  for (const shim_message& message : std::span(event.messages, event.message_count)) {
    if (message.role == SHIM_MESSAGE_SENT) {
      add_ends(message.id, {{clock, event.start_ns}, {}, 1, 0});
    } else if (message.role == SHIM_MESSAGE_RECEIVED) {
      add_ends(message.id, {{}, {clock, end_ns}, 0, 1});
    } else if (message.pattern == SHIM_PATTERN_ALL_TO_ALL) {
      Collective& collective = collectives_[message.id];
      collective.members = std::max(collective.members, message.members);
      Visit& visit = collective.visits[clock];
      if (message.role == SHIM_MESSAGE_COLLECTIVE) {
        ++collective.entries;
        visit.last_entry_ns = std::max(visit.last_entry_ns, event.start_ns);
      }
      // The call that starts a non-blocking collective may return at once.
      const bool leaves = message.role == SHIM_MESSAGE_COLLECTIVE_DONE ||
                          (event.name->traits & SHIM_TRAIT_NON_BLOCKING) == 0;
      if (leaves && (event.flags & SHIM_EVENT_UNFINISHED) == 0) {
        visit.first_exit_ns = std::min(visit.first_exit_ns, end_ns);
      }
    }
  }
}

void ClockAlignment::add_ends(uint64_t id, const Message& ends) {
  Message& message = messages_[id];
  message = {ends.sends != 0 ? ends.sent : message.sent,
             ends.receives != 0 ? ends.received : message.received, message.sends + ends.sends,
             message.receives + ends.receives};
  if (message.sends != 0 && message.receives != 0) {
    paired_.push_back(id);
  }
}

void ClockAlignment::merge(const ClockAlignment& other) {
  for (const auto& [id, message] : other.messages_) {
    add_ends(id, message);
  }
  for (const auto& [id, theirs] : other.collectives_) {
    Collective& collective = collectives_[id];
    collective.members = std::max(collective.members, theirs.members);
    collective.entries += theirs.entries;
    for (const auto& [clock, their_visit] : theirs.visits) {
      Visit& visit = collective.visits[clock];
      visit = {std::max(visit.last_entry_ns, their_visit.last_entry_ns),
               std::min(visit.first_exit_ns, their_visit.first_exit_ns)};
    }
  }
  for (const auto& [clocks, theirs] : other.hulls_) {
    Hull& hull = hulls_[clocks];
    for (const Hull::Point& point : theirs.points) {
      hull.add(point);
    }
  }
}

void ClockAlignment::settle() {
  for (const uint64_t id : std::exchange(paired_, {})) {
    if (const auto node = messages_.extract(id);
        node && node.mapped().sends == 1 && node.mapped().receives == 1) {
      order(hulls_, node.mapped().sent, node.mapped().received);
    }
  }
}

void ClockAlignment::Hull::add(Point point) {
  points.push_back(point);
  if (points.size() > room) {
    prune();
  }
}

void ClockAlignment::Hull::prune() {
  __extension__ using Wide = __int128;
  const auto is_above = [](Point left, Point middle, Point right) {
    return Wide{middle.second - left.second} * (right.first - left.first) >
           Wide{right.second - left.second} * (middle.first - left.first);
  };
  std::sort(points.begin(), points.end());
  size_t kept = 0;
  for (const Point& point : points) {
    while ((kept > 0 && points[kept - 1].first == point.first) ||
           (kept > 1 && !is_above(points[kept - 2], points[kept - 1], point))) {
      --kept;
    }
    points[kept++] = point;
  }
  points.resize(kept);
  room = 2 * kept + 16;
}

void ClockAlignment::order(Hulls& hulls, Moment cause, Moment effect) {
  const auto within_bounds = [](int64_t time_ns) {
    return std::clamp(time_ns, -(int64_t{1} << 60), int64_t{1} << 60);
  };
  if (cause.clock != effect.clock && cause.time_ns != INT64_MIN && effect.time_ns != INT64_MAX) {
    const int64_t time_ns = within_bounds(cause.time_ns);
    hulls[{cause.clock, effect.clock}].add({time_ns, time_ns - within_bounds(effect.time_ns)});
  }
}

ClockAlignment::Bounds ClockAlignment::gather() const {
  Hulls hulls = hulls_;
  for (const auto& [id, message] : messages_) {
    if (message.sends == 1 && message.receives == 1) {
      order(hulls, message.sent, message.received);
    }
  }
  for (const auto& [id, collective] : collectives_) {
    // Against one clock only, so that many hosts do not make the square of their number.
    const auto& [hub, at_hub] = *collective.visits.begin();
    for (const auto& [clock, visit] : collective.visits) {
      if (collective.entries <= collective.members) {
        order(hulls, {hub, at_hub.last_entry_ns}, {clock, visit.first_exit_ns});
        order(hulls, {clock, visit.last_entry_ns}, {hub, at_hub.first_exit_ns});
      }
    }
  }
  Bounds bounds;
  for (auto& [clocks, hull] : hulls) {
    hull.prune();
    std::vector<Bound>& list = bounds[clocks];
    for (const auto& [time_ns, least_ns] : hull.points) {
      list.push_back({static_cast<double>(time_ns), static_cast<double>(least_ns)});
    }
  }
  return bounds;
}

// Each clock is tied to the reference along the path with the least error.
std::vector<ClockCorrection> ClockAlignment::tie_to_reference(Bounds& bounds, size_t clock_count,
                                                              size_t reference) {
  std::vector<std::vector<size_t>> neighbours(clock_count);
  for (const auto& [clocks, unused] : bounds) {
    neighbours[clocks.first].push_back(clocks.second);
    if (!bounds.contains({clocks.second, clocks.first})) {
      neighbours[clocks.second].push_back(clocks.first);
    }
  }
  std::vector<ClockCorrection> corrections(clock_count);
  std::vector<bool> is_settled(clock_count);
  std::multimap<double, std::pair<size_t, ClockCorrection>> offers{{0, {reference, {0, 0, 0}}}};
  while (!offers.empty()) {
    const auto [clock, correction] = offers.extract(offers.begin()).mapped();
    if (is_settled[clock]) {
      continue;
    }
    is_settled[clock] = true;
    corrections[clock] = correction;
    for (const size_t next : neighbours[clock]) {
      if (!is_settled[next]) {
        const ClockCorrection offer =
            combine(correction, fit(bounds[{clock, next}], bounds[{next, clock}]));
        offers.emplace(offer.error_ns.value_or(kUnbounded), std::pair(next, offer));
      }
    }
  }
  return corrections;
}

// Puts clocks forward until no effect precedes its cause. False if that does not end in time.
bool ClockAlignment::repair(const Bounds& bounds, std::vector<ClockCorrection>& corrections,
                            size_t most_rounds) {
  std::map<std::pair<size_t, size_t>, double> least_lead_ns;
  for (const auto& [clocks, list] : bounds) {
    double& least_ns = least_lead_ns[clocks] = -kUnbounded;
    for (const Bound& bound : list) {
      least_ns = std::max(least_ns,
                          bound.least_ns + corrections[clocks.first].drift * bound.time_ns -
                              corrections[clocks.second].drift * (bound.time_ns - bound.least_ns));
    }
  }
  for (size_t round = 0; round < most_rounds; ++round) {
    bool has_moved = false;
    for (const auto& [clocks, least_ns] : least_lead_ns) {
      const double needed_ns = corrections[clocks.first].offset_ns + least_ns;
      if (double& offset_ns = corrections[clocks.second].offset_ns; offset_ns < needed_ns - 0.5) {
        offset_ns = needed_ns;
        has_moved = true;
      }
    }
    if (!has_moved) {
      return true;
    }
  }
  return false;
}

std::vector<ClockCorrection> ClockAlignment::solve(size_t clock_count, size_t reference) const {
  constexpr size_t kMostRounds = 100;
  Bounds bounds = gather();
  std::vector<ClockCorrection> tied = tie_to_reference(bounds, clock_count, reference);
  // System clocks that agree with every message are better than the middle of loose bounds.
  std::vector<ClockCorrection> chosen(clock_count);
  if (!repair(bounds, chosen, 1) && !repair(bounds, chosen = tied, kMostRounds)) {
    return tied;
  }
  const double reference_ns = chosen[reference].offset_ns;
  for (size_t clock = 0; clock < clock_count; ++clock) {
    chosen[clock].offset_ns -= reference_ns;
    const std::optional<double> error_ns = tied[clock].error_ns;
    chosen[clock].error_ns =
        error_ns
            ? std::optional(*error_ns + std::abs(chosen[clock].offset_ns - tied[clock].offset_ns))
            : std::nullopt;
  }
  return chosen;
}

}  // namespace shim
