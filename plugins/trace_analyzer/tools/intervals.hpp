// Unions of stretches of time, so that what runs at once is counted once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <shim/saving.hpp>
#include <vector>

namespace trace_analyzer {

struct Interval {
  int64_t start_ns = 0;
  int64_t end_ns = 0;

  int64_t length_ns() const { return end_ns - start_ns; }
};

// The length of a union, in constant space. Intervals must come in order of their starts.
class Coverage {
 public:
  void add(Interval interval) {
    if (count_++ == 0) {
      extent_ = {interval.start_ns, interval.start_ns};
    }
    if (interval.end_ns > extent_.end_ns) {
      length_ns_ += interval.end_ns - std::max(interval.start_ns, extent_.end_ns);
      extent_.end_ns = interval.end_ns;
    }
  }

  uint64_t count() const { return count_; }
  int64_t length_ns() const { return length_ns_; }
  // From the first start to the last end.
  Interval extent() const { return extent_; }

 private:
  Interval extent_;
  int64_t length_ns_ = 0;
  uint64_t count_ = 0;

  SHIM_SAVED(extent_, length_ns_, count_);
};

// A union that can be asked about any stretch. Intervals must come in order of their starts.
class IntervalSet {
 public:
  void add(Interval interval) {
    if (pieces_.empty() || interval.start_ns > pieces_.back().time.end_ns) {
      pieces_.push_back({interval, length_ns()});
    } else {
      pieces_.back().time.end_ns = std::max(pieces_.back().time.end_ns, interval.end_ns);
    }
  }

  int64_t length_ns() const {
    return pieces_.empty() ? 0 : pieces_.back().earlier_length_ns + pieces_.back().time.length_ns();
  }

  // The length of the intersection, in time that grows with this set's size only.
  int64_t overlap_ns(const IntervalSet& other) const {
    int64_t overlap = 0;
    for (const Piece& piece : pieces_) {
      overlap += other.overlap_ns(piece.time);
    }
    return overlap;
  }

  int64_t overlap_ns(Interval time) const {
    return length_before(time.end_ns) - length_before(time.start_ns);
  }

 private:
  struct Piece {
    Interval time;
    int64_t earlier_length_ns;
  };

  int64_t length_before(int64_t moment_ns) const {
    const auto later = std::partition_point(
        pieces_.begin(), pieces_.end(),
        [moment_ns](const Piece& piece) { return piece.time.start_ns < moment_ns; });
    if (later == pieces_.begin()) {
      return 0;
    }
    const Piece& last = *std::prev(later);
    return last.earlier_length_ns + std::min(last.time.end_ns, moment_ns) - last.time.start_ns;
  }

  std::vector<Piece> pieces_;

  SHIM_SAVED(pieces_);
};

}  // namespace trace_analyzer
