#include <algorithm>

#include "formats/imported/slices.hpp"

namespace shim::imported {
namespace {

bool takes_flows(const Row& row) {
  return (row.flags & kTakesNoFlow) == 0 && row.shape != Shape::kCounter;
}

// The points are those of the lane's thread, in the order of time.
void find_rows(Lane& lane, std::span<FlowPoint> points) {
  std::vector<Row*> begun;
  auto* next = lane.rows.begin();
  for (FlowPoint& point : points) {
    for (; next != lane.rows.end() && (next->start_ns <= point.time_ns || !takes_flows(*next));
         ++next) {
      if (takes_flows(*next)) {
        begun.push_back(next);
      }
    }
    while (!begun.empty() && begun.back()->end_ns() <= point.time_ns &&
           begun.back()->start_ns != point.time_ns) {
      begun.pop_back();
    }
    if (!begun.empty() && (!point.binds_to_next || begun.back()->start_ns == point.time_ns)) {
      point.row = begun.back();
    } else if (point.binds_to_next && next != lane.rows.end()) {
      point.row = next;
    }
  }
}

}  // namespace

uint64_t bind_flows(Trace& trace) {
  std::vector<FlowPoint> points = std::move(trace.flow_points);
  const auto thread_of = [](const FlowPoint& point) { return std::pair(point.pid, point.tid); };
  std::ranges::sort(points, {}, [&](const FlowPoint& point) {
    return std::pair(thread_of(point), point.time_ns);
  });
  for (Lane& lane : trace.lanes) {
    if (lane.role != Role::kHostSpans && lane.role != Role::kStreamRanges) {
      const std::pair thread(lane.pid, lane.tid);
      find_rows(lane, {std::ranges::lower_bound(points, thread, {}, thread_of),
                       std::ranges::upper_bound(points, thread, {}, thread_of)});
    }
  }
  uint64_t unused =
      std::erase_if(points, [](const FlowPoint& point) { return point.row == nullptr; });
  std::ranges::sort(points, {}, [](const FlowPoint& point) {
    return std::tuple(point.chain, point.time_ns, point.arrives, !point.leaves);
  });
  // All that leaves one slice is one flow with several ends.
  std::unordered_map<const Row*, uint64_t> ids;
  const FlowPoint* from = nullptr;
  for (const FlowPoint& point : points) {
    if (point.arrives && from != nullptr && from->chain == point.chain) {
      const auto [id, is_new] = ids.try_emplace(from->row, trace.flows.size() + 1);
      if (is_new) {
        trace.add_flow(*from->row, id->second);
      }
      trace.add_flow(*point.row, id->second, point.name);
    } else if (!point.leaves) {
      ++unused;
    }
    from = point.leaves ? &point : from;
  }
  return unused;
}

}  // namespace shim::imported
