#include "model/bandwidth.hpp"

#include <algorithm>
#include <shim/support/rounding.hpp>

namespace gaudi {

size_t Bandwidth::split_at(int64_t time_ns) {
  auto next = steps_.back().from_ns <= time_ns
                  ? steps_.end()
                  : std::ranges::upper_bound(steps_, time_ns, {}, &Step::from_ns);
  if (const Step holder = *std::prev(next); holder.from_ns != time_ns) {
    next = std::next(steps_.insert(next, {time_ns, holder.taken_gb_s}));
  }
  return static_cast<size_t>(next - steps_.begin()) - 1;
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
  for (size_t index = split_at(start_ns);; ++index) {
    const auto [from_ns, taken_gb_s] = steps_[index];
    if (taken_gb_s >= peak_gb_s_ * kNearlyAll) {
      continue;
    }
    double gb_s = std::min(wanted_gb_s, peak_gb_s_ - taken_gb_s);
    const double needed_ns = std::max(1.0, shim::round_up(left / gb_s * kNearlyAll));
    const bool ends_here = index + 1 == steps_.size() ||
                           needed_ns <= static_cast<double>(steps_[index + 1].from_ns - from_ns);
    if (ends_here) {
      split_at(from_ns + static_cast<int64_t>(needed_ns));
      gb_s = std::min(gb_s, left / needed_ns);
    }
    const int64_t end_ns = steps_[index + 1].from_ns;
    steps_[index].taken_gb_s += gb_s;
    left -= gb_s * static_cast<double>(end_ns - from_ns);
    pieces.push_back({from_ns, end_ns, gb_s});
    if (ends_here) {
      return end_ns;
    }
  }
}

void Bandwidth::forget_before(int64_t time_ns) {
  // At least half at a time, so that this takes constant time on average.
  const auto middle = steps_.begin() + std::ssize(steps_) / 2;
  if (middle->from_ns <= time_ns) {
    steps_.erase(steps_.begin(),
                 std::prev(std::ranges::upper_bound(steps_, time_ns, {}, &Step::from_ns)));
  }
}

}  // namespace gaudi
