#include "model/bandwidth.hpp"

#include <algorithm>
#include <shim/support/rounding.hpp>
#include <utility>

namespace gaudi {
namespace {

// Rounding errors must neither add a nanosecond nor leave a trickle of bandwidth.
constexpr double kNearlyAll = 1 - 1e-9;

double time_for(double bytes, double gb_s) {
  return std::max(1.0, shim::round_up(bytes / gb_s * kNearlyAll));
}

}  // namespace

Bandwidth::Demand::Demand(uint64_t amount, int64_t least_ns) : bytes(static_cast<double>(amount)) {
  if (amount != 0) {
    wanted_gb_s = bytes / static_cast<double>(least_ns);
    free_ns = time_for(bytes, wanted_gb_s);
    free_gb_s = std::min(wanted_gb_s, bytes / free_ns);
  }
}

// Field by field: copying a struct that was just put together stalls the CPU.
[[gnu::always_inline]] inline void Bandwidth::split(size_t holder, int64_t time_ns) {
  constexpr size_t kFewSteps = 4;
  steps_.emplace_back();
  Step* const fresh = &steps_[holder + 1];
  if (steps_.size() - holder > kFewSteps) {
    std::copy_backward(fresh, &steps_.back(), steps_.data() + steps_.size());
  } else {
    for (Step* step = &steps_.back(); step != fresh; --step) {
      step->from_ns = step[-1].from_ns;
      __asm__("" ::: "memory");  // or the two become one wide load again
      step->taken_gb_s = step[-1].taken_gb_s;
    }
  }
  fresh->from_ns = time_ns;
  fresh->taken_gb_s = fresh[-1].taken_gb_s;
}

inline size_t Bandwidth::split_at(int64_t time_ns) {
  // The search widens from the end. The first step begins before any time.
  size_t holder = steps_.size() - 1;
  size_t later = steps_.size();
  for (size_t reach = 1; steps_[holder].from_ns > time_ns; reach *= 2) {
    later = std::exchange(holder, holder - std::min(holder, reach));
  }
  while (later - holder > 1) {
    const size_t middle = (holder + later) / 2;
    (steps_[middle].from_ns <= time_ns ? holder : later) = middle;
  }
  if (steps_[holder].from_ns == time_ns) {
    return holder;
  }
  split(holder, time_ns);
  return holder + 1;
}

int64_t Bandwidth::move(int64_t start_ns, const Demand& demand, std::vector<Piece>& pieces) {
  double left = demand.bytes;
  for (size_t index = split_at(start_ns);; ++index) {
    const auto [from_ns, taken_gb_s] = steps_[index];
    if (taken_gb_s >= peak_gb_s_ * kNearlyAll) {
      continue;
    }
    double gb_s = std::min(demand.wanted_gb_s, peak_gb_s_ - taken_gb_s);
    const bool is_free = left == demand.bytes && gb_s == demand.wanted_gb_s;
    const double needed_ns = is_free ? demand.free_ns : time_for(left, gb_s);
    const bool is_last = index + 1 == steps_.size();
    const bool ends_here =
        is_last || needed_ns <= static_cast<double>(steps_[index + 1].from_ns - from_ns);
    if (ends_here) {
      const int64_t done_ns = from_ns + static_cast<int64_t>(needed_ns);
      if (is_last || done_ns != steps_[index + 1].from_ns) {
        split(index, done_ns);
      }
      gb_s = is_free ? demand.free_gb_s : std::min(gb_s, left / needed_ns);
    }
    const int64_t end_ns = steps_[index + 1].from_ns;
    steps_[index].taken_gb_s += gb_s;
    left -= gb_s * static_cast<double>(end_ns - from_ns);
    Piece& piece = pieces.emplace_back();
    piece.start_ns = from_ns;
    piece.end_ns = end_ns;
    piece.gb_s = gb_s;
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
