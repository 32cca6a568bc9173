// A counter track of a level that may change millions of times a second.
#pragma once

#include "records.hpp"

namespace leak_checker {

// Keeps the highest and the last level of each stretch of time. Stretches begin at about a
// millisecond, and grow with the run.
class Meter {
 public:
  void set(Records& records, uint32_t name_id, int64_t level) {
    const Lock lock(records.mutex());
    const uint64_t now = records.now();
    const auto value = static_cast<double>(level);
    if (now >= stretch_end_) {
      start_ = highest_ == nullptr ? now : start_;
      stretch_end_ = now + std::max(kShortestTicks, (now - start_) / kStretchesInRun);
      highest_ = records.counter(name_id);
      last_ = nullptr;
    }
    if (value >= highest_->value) {
      highest_->start_ticks = now;
      highest_->value = value;
    } else if (last_ == nullptr) {
      last_ = records.counter(name_id);
    }
    if (last_ != nullptr) {
      last_->start_ticks = now;
      last_->value = value;
    }
  }

 private:
  static constexpr uint64_t kShortestTicks = 1 << 21;
  static constexpr uint64_t kStretchesInRun = 512;

  uint64_t start_ = 0;
  uint64_t stretch_end_ = 0;
  shim_event_record* highest_ = nullptr;
  shim_event_record* last_ = nullptr;
};

}  // namespace leak_checker
