// How busy a lane is over time, in a fixed number of bins that widen as its events spread out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/json.hpp"

namespace shim::ctl {

class Density {
 public:
  static constexpr size_t kBins = 2048;

  // `busy_ns` is spread evenly over the event. Events may come in any order.
  void add(int64_t start_ns, int64_t duration_ns, int64_t busy_ns) {
    ++events_;
    const auto bin = static_cast<uint64_t>((start_ns >> shift_) - first_bin_);
    if (bin < busy_ns_.size() && start_ns >> shift_ == (start_ns + duration_ns) >> shift_) {
      busy_ns_[bin] += busy_ns + 1;  // so that an event of no length shows too
    } else {
      spread(start_ns, start_ns + duration_ns, busy_ns);
    }
  }

  uint64_t events() const { return events_; }

  // "levels" has a letter for each bin, from 'a' for no event to 'z' for always busy.
  Json json(size_t most_bins) const;

 private:
  void spread(int64_t start_ns, int64_t end_ns, int64_t busy_ns);
  void cover(int64_t start_ns, int64_t end_ns, size_t most_bins);

  std::vector<int64_t> busy_ns_;
  int64_t first_bin_ = 0;
  int shift_ = 0;  // a bin lasts 2^shift_ ns
  uint64_t events_ = 0;
};

}  // namespace shim::ctl
