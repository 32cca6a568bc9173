// Durations in buckets, for percentiles in constant space.
#pragma once

#include <shim/record.h>

#include <vector>

namespace trace_analyzer {

class Histogram {
 public:
  void add(int64_t duration_ns, uint64_t count) {
    const uint32_t bucket = shim_bucket_of(static_cast<uint64_t>(duration_ns), kBits);
    if (bucket >= buckets_.size()) {
      buckets_.resize(bucket + 1);
    }
    buckets_[bucket] += count;
    count_ += count;
  }

  uint64_t count() const { return count_; }

  // By nearest rank; 0 if there is nothing.
  int64_t percentile(uint64_t percent) const {
    const uint64_t rank = (count_ * percent + 99) / 100;
    uint64_t seen = 0;
    for (uint32_t bucket = 0; bucket < buckets_.size(); ++bucket) {
      seen += buckets_[bucket];
      if (seen >= rank) {
        return static_cast<int64_t>(shim_bucket_middle(bucket, kBits));
      }
    }
    return 0;
  }

 private:
  // Within 0.2%, which with the 0.8% of recorded totals stays under 1%.
  static constexpr uint32_t kBits = 8;

  std::vector<uint64_t> buckets_;
  uint64_t count_ = 0;
};

}  // namespace trace_analyzer
