// Brings together the items that have one key, with a small part of them in memory at a time.
#pragma once

#include <algorithm>
#include <memory>
#include <shim/support/scratch.hpp>
#include <utility>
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
      file_ = file_ != nullptr ? std::move(file_) : std::make_unique<shim::ScratchFile>();
      shard.blocks.push_back(file_->append(std::as_bytes(std::span(shard.newest))));
      shard.newest.clear();
    }
  }

  // Calls `visit(Item&)` with a copy of each. Those of one key are in the order in which they came.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Shard& shard : shards_) {
      for (Item& item : items_of(shard)) {
        visit(item);
      }
    }
  }

  // Calls `visit(std::span<Item>)` for each key, with its items as they came, and forgets them.
  // What `visit` adds is for the next time.
  template <class Visit>
  void drain(Visit visit) {
    Groups all = std::exchange(*this, {});
    std::vector<std::pair<uint64_t, const Item*>> order;  // the items are slow to move
    std::vector<Item> group;
    for (Shard& shard : all.shards_) {
      const std::vector<Item> items = all.items_of(std::exchange(shard, {}));
      order.clear();
      for (const Item& item : items) {
        order.emplace_back(item.key, &item);
      }
      std::sort(order.begin(), order.end());
      for (auto next = order.begin(); next != order.end(); group.clear()) {
        for (const uint64_t key = next->first; next != order.end() && next->first == key; ++next) {
          group.push_back(*next->second);
        }
        visit(std::span(group));
      }
    }
  }

  void transfer(auto& archive) {
    if (archive.is_loading()) {
      for (Item item{}; archive.number(0) != 0; add(item)) {
        archive(item);
      }
    } else {
      for_each([&archive](Item& item) {
        archive.number(1);
        archive(item);
      });
      archive.number(0);
    }
  }

 private:
  static constexpr int kShardBits = 9;
  static constexpr size_t kBlockItems = 512;

  struct Shard {
    std::vector<Item> newest;
    std::vector<uint64_t> blocks;  // in the file
  };

  std::vector<Item> items_of(const Shard& shard) const {
    std::vector<Item> items;
    items.reserve(shard.newest.size() + shard.blocks.size() * kBlockItems);
    for (const uint64_t offset : shard.blocks) {
      items.resize(items.size() + kBlockItems);
      file_->read(offset, std::as_writable_bytes(std::span(items).last(kBlockItems)));
    }
    items.insert(items.end(), shard.newest.begin(), shard.newest.end());
    return items;
  }

  std::vector<Shard> shards_;
  std::unique_ptr<shim::ScratchFile> file_;
};

}  // namespace trace_analyzer
