// Holds a bounded number of items, however many come: the shortest give way.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace trace_analyzer {

// An Item has an Interval `time`. At least half of `room` of the longest are kept.
template <class Item>
class Longest {
 public:
  explicit Longest(size_t room) : room_(room) {}

  bool admits(int64_t length_ns) const { return length_ns > too_short_ns_; }

  void add(const Item& item) {
    items_.push_back(item);
    if (items_.size() >= room_) {
      const auto middle = items_.begin() + static_cast<ptrdiff_t>(room_ / 2);
      std::nth_element(items_.begin(), middle, items_.end(),
                       [](const Item& left, const Item& right) {
                         return left.time.length_ns() > right.time.length_ns();
                       });
      too_short_ns_ = middle->time.length_ns();
      items_.erase(middle, items_.end());
    }
  }

  void grow(size_t more_room) {
    room_ += more_room;
    too_short_ns_ = -1;
  }

  std::vector<Item> take() { return std::move(items_); }

 private:
  size_t room_;
  int64_t too_short_ns_ = -1;
  std::vector<Item> items_;
};

}  // namespace trace_analyzer
