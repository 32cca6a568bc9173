// Brings together the items that have one key, with a small part of them in memory at a time.
#pragma once

#include <algorithm>
#include <shim/support/scratch.hpp>
#include <vector>

namespace trace_analyzer {

// An Item is plain data with a `uint64_t key`.
template <class Item>
class Groups {
 public:
  void add(const Item& item) {
    constexpr uint64_t kSpreader = 0x9E3779B97F4A7C15;
    shards_.resize(size_t{1} << kShardBits);
    Shard& shard = shards_[item.key * kSpreader >> (64 - kShardBits)];
    shard.newest.push_back(item);
    if (shard.newest.size() == kBlockItems) {
      shard.blocks.push_back(file_.append(std::as_bytes(std::span(shard.newest))));
      shard.newest.clear();
    }
  }

  // Calls `visit(std::span<Item>)` for each key, with its items as they came, and forgets them.
  template <class Visit>
  void drain(Visit visit) {
    for (Shard& shard : shards_) {
      std::vector<Item> items;
      items.reserve(shard.newest.size() + shard.blocks.size() * kBlockItems);
      for (const uint64_t offset : shard.blocks) {
        items.resize(items.size() + kBlockItems);
        file_.read(offset, std::as_writable_bytes(std::span(items).last(kBlockItems)));
      }
      items.insert(items.end(), shard.newest.begin(), shard.newest.end());
      shard = {};
      std::stable_sort(items.begin(), items.end(),
                       [](const Item& left, const Item& right) { return left.key < right.key; });
      for (auto first = items.begin(); first != items.end();) {
        const auto last = std::find_if(
            first, items.end(), [key = first->key](const Item& item) { return item.key != key; });
        visit(std::span<Item>(first, last));
        first = last;
      }
    }
    shards_.clear();
  }

 private:
  static constexpr int kShardBits = 9;
  static constexpr size_t kBlockItems = 512;

  struct Shard {
    std::vector<Item> newest;
    std::vector<uint64_t> blocks;  // in the file
  };

  std::vector<Shard> shards_;
  shim::ScratchFile file_;
};

}  // namespace trace_analyzer
