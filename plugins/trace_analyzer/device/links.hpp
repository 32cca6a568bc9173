// Joins the ends of flows to their starts, for things that are known by their indexes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <shim/saving.hpp>
#include <utility>
#include <vector>

namespace trace_analyzer::device {

constexpr uint32_t kNone = UINT32_MAX;

class FlowEnds {
 public:
  void add(uint64_t flow, uint32_t index) { ends_.push_back({flow, index}); }

  // The other's things now stand behind `offset` of this one's.
  void merge(const FlowEnds& other, uint32_t offset) {
    for (const End& end : other.ends_) {
      add(end.flow, end.index + offset);
    }
  }

  void renumber(const std::vector<uint32_t>& new_indexes) {
    for (End& end : ends_) {
      end.index = new_indexes[end.index];
    }
  }

  // Calls `visit(start's index, end's index)` for each of these whose flow is among `starts`.
  template <class Visit>
  void join(FlowEnds& starts, Visit visit) const {
    const auto is_before = [](const End& left, const End& right) { return left.flow < right.flow; };
    if (!std::is_sorted(starts.ends_.begin(), starts.ends_.end(), is_before)) {
      std::stable_sort(starts.ends_.begin(), starts.ends_.end(), is_before);
    }
    for (const End& end : ends_) {
      const auto start = std::lower_bound(starts.ends_.begin(), starts.ends_.end(), end, is_before);
      if (start != starts.ends_.end() && start->flow == end.flow) {
        visit(start->index, end.index);
      }
    }
  }

 private:
  struct End {
    uint64_t flow;
    uint32_t index;
  };

  std::vector<End> ends_;

  SHIM_SAVED(ends_);
};

// The indexes of `items`, in order of their keys.
template <class Item, class Key>
std::vector<uint32_t> order_by(const std::vector<Item>& items, Key key) {
  std::vector<uint32_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  const auto is_before = [&](uint32_t left, uint32_t right) {
    return key(items[left]) < key(items[right]);
  };
  if (!std::is_sorted(order.begin(), order.end(), is_before)) {
    std::stable_sort(order.begin(), order.end(), is_before);
  }
  return order;
}

// Sorts the items without a second copy of them, and returns where each has gone.
template <class Item, class Key>
std::vector<uint32_t> rearrange(std::vector<Item>& items, Key key) {
  std::vector<uint32_t> new_indexes(items.size());
  std::vector<uint32_t> order = order_by(items, key);
  for (uint32_t first = 0; first < order.size(); ++first) {
    if (order[first] == kNone) {
      continue;
    }
    const Item displaced = items[first];
    for (uint32_t place = first; order[place] != kNone;) {
      const uint32_t source = std::exchange(order[place], kNone);
      items[place] = source != first ? items[source] : displaced;
      new_indexes[source] = std::exchange(place, source);
    }
  }
  return new_indexes;
}

}  // namespace trace_analyzer::device
