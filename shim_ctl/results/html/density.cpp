#include "results/html/density.hpp"

#include <algorithm>
#include <cmath>

namespace shim::ctl {

void Density::cover(int64_t start_ns, int64_t end_ns, size_t most_bins) {
  if (!busy_ns_.empty()) {
    start_ns = std::min(start_ns, first_bin_ << shift_);
    end_ns = std::max(end_ns, (first_bin_ + std::ssize(busy_ns_) - 1) << shift_);
  }
  int shift = shift_;
  const auto count_bins = [&] {
    return static_cast<size_t>((end_ns >> shift) - (start_ns >> shift)) + 1;
  };
  while (count_bins() > most_bins) {
    ++shift;
  }
  const int64_t first_bin = start_ns >> shift;
  if (shift == shift_ && first_bin == first_bin_) {
    busy_ns_.resize(count_bins());
    return;
  }
  std::vector<int64_t> moved(count_bins());
  for (int64_t bin = first_bin_; const int64_t busy_ns : busy_ns_) {
    moved[static_cast<size_t>((bin++ >> (shift - shift_)) - first_bin)] += busy_ns;
  }
  busy_ns_ = std::move(moved);
  first_bin_ = first_bin;
  shift_ = shift;
}

void Density::spread(int64_t start_ns, int64_t end_ns, int64_t busy_ns) {
  cover(start_ns, end_ns, kBins);
  const double share =
      static_cast<double>(busy_ns) / static_cast<double>(std::max<int64_t>(end_ns - start_ns, 1));
  for (int64_t bin = start_ns >> shift_, from_ns = start_ns; bin <= end_ns >> shift_; ++bin) {
    const int64_t to_ns = bin == end_ns >> shift_ ? end_ns : (bin + 1) << shift_;
    busy_ns_[static_cast<size_t>(bin - first_bin_)] +=
        std::llround(share * static_cast<double>(to_ns - from_ns)) + 1;
    from_ns = to_ns;
  }
}

Json Density::json(size_t most_bins) const {
  Density coarse = *this;
  coarse.cover(first_bin_ << shift_, first_bin_ << shift_, most_bins);
  const int64_t bin_ns = int64_t{1} << coarse.shift_;
  std::string levels;
  for (const int64_t busy_ns : coarse.busy_ns_) {
    const double share = std::min(static_cast<double>(busy_ns) / static_cast<double>(bin_ns), 1.0);
    levels += static_cast<char>('a' + static_cast<int>(std::ceil(share * ('z' - 'a'))));
  }
  return Json::Object{{"events", events_},
                      {"start_ns", coarse.first_bin_ * bin_ns},
                      {"bin_ns", bin_ns},
                      {"levels", levels}};
}

}  // namespace shim::ctl
