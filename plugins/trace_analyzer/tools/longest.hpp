// Holds a bounded number of items, however many come: the shortest give way.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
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

// Leaves the `room` longest, in their order, whichever way they were brought together.
// `rank_of` tells apart those of one length.
template <class Item, class RankOf>
void keep_longest(std::vector<Item>& items, size_t room, RankOf rank_of) {
  if (items.size() <= room) {
    return;
  }
  const auto key_of = [&](const Item& item) {
    return std::pair(-item.time.length_ns(), rank_of(item));
  };
  std::vector<decltype(key_of(items.front()))> keys(items.size());
  std::ranges::transform(items, keys.begin(), key_of);
  const auto last = keys.begin() + static_cast<ptrdiff_t>(room - 1);
  std::nth_element(keys.begin(), last, keys.end());
  std::erase_if(items, [&](const Item& item) { return key_of(item) > *last; });
}

}  // namespace trace_analyzer
