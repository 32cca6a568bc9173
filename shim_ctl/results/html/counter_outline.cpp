#include "results/html/counter_outline.hpp"

#include <algorithm>
#include <set>

namespace shim::ctl {

void CounterOutline::add(Point point) {
  constexpr size_t kMostPoints = 4'096;
  if (points_.size() == 2 * kMostPoints) {
    points_ = points(kMostPoints);
  }
  points_.push_back(point);
}

std::vector<CounterOutline::Point> CounterOutline::points(size_t most) const {
  std::vector<Point> all = points_;
  std::ranges::stable_sort(all, {}, &Point::time_ns);
  if (all.size() <= most) {
    return all;
  }
  // A stretch lasts a power of two, so thinning in steps gives what thinning once would.
  const auto stretches = static_cast<int64_t>(std::max<size_t>(most / 3, 2));
  int shift = 2;
  while ((all.back().time_ns >> shift) - (all.front().time_ns >> shift) >= stretches) {
    ++shift;
  }
  std::vector<Point> kept;
  for (auto first = all.begin(); first != all.end();) {
    const auto end = std::find_if(first, all.end(), [&](const Point& point) {
      return point.time_ns >> shift != first->time_ns >> shift;
    });
    const auto [lowest, highest] = std::ranges::minmax_element(first, end, {}, &Point::value);
    for (const auto& point : std::set{lowest, highest, end - 1}) {
      kept.push_back(*point);
    }
    first = end;
  }
  return kept;
}

}  // namespace shim::ctl
