#include "model/bandwidth.hpp"

#include <algorithm>
#include <cmath>

namespace gaudi {

Bandwidth::Steps::iterator Bandwidth::split_at(int64_t time_ns) {
  const auto next = taken_gb_s_.upper_bound(time_ns);
  return taken_gb_s_.try_emplace(next, time_ns, std::prev(next)->second);
}

int64_t Bandwidth::claim(int64_t start_ns, uint64_t bytes, int64_t least_ns,
                         std::vector<Piece>& pieces) {
  pieces.clear();
  if (bytes == 0) {
    return start_ns;
  }
  // Rounding errors must neither add a nanosecond nor leave a trickle of bandwidth.
  constexpr double kNearlyAll = 1 - 1e-9;
  auto left = static_cast<double>(bytes);
  const double wanted_gb_s = left / static_cast<double>(least_ns);
  for (auto step = split_at(start_ns);; ++step) {
    if (step->second >= peak_gb_s_ * kNearlyAll) {
      continue;
    }
    const auto next = std::next(step);
    double gb_s = std::min(wanted_gb_s, peak_gb_s_ - step->second);
    const double needed_ns = std::max(1.0, std::ceil(left / gb_s * kNearlyAll));
    const bool ends_here =
        next == taken_gb_s_.end() || needed_ns <= static_cast<double>(next->first - step->first);
    const int64_t end_ns = ends_here ? step->first + static_cast<int64_t>(needed_ns) : next->first;
    if (ends_here) {
      split_at(end_ns);
      gb_s = std::min(gb_s, left / needed_ns);
    }
    step->second += gb_s;
    left -= gb_s * static_cast<double>(end_ns - step->first);
    pieces.push_back({step->first, end_ns, gb_s});
    if (ends_here) {
      return end_ns;
    }
  }
}

void Bandwidth::forget_before(int64_t time_ns) {
  taken_gb_s_.erase(std::next(taken_gb_s_.begin()), split_at(time_ns));
}

}  // namespace gaudi
