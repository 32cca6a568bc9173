#include "runtime/modules/module_table.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

namespace shim::modules {
namespace {

// Nobody waits for a slot: one that is being written counts as absent. So it does no harm if its
// writer is interrupted by a signal, or is lost in a fork.
class Slot {
 public:
  bool may_hold(uintptr_t address) const { return address >= word(0) && address < word(1); }
  bool is_empty() const { return word(1) == 0; }

  bool read(Region& region) const {
    const uint64_t version = version_.load(std::memory_order_acquire);
    Words words;
#pragma GCC unroll 8
    for (size_t index = 0; index < words.size(); ++index) {
      words[index] = words_[index].load(std::memory_order_acquire);
    }
    region = std::bit_cast<Region>(words);
    return version % 2 == 0 && version == version_.load(std::memory_order_relaxed);
  }

  bool write(const Region& region) {
    uint64_t version = version_.load(std::memory_order_relaxed);
    if (version % 2 != 0 || !version_.compare_exchange_strong(version, version + 1)) {
      return false;
    }
    const auto words = std::bit_cast<Words>(region);
    for (size_t index = 0; index < words.size(); ++index) {
      words_[index].store(words[index], std::memory_order_release);
    }
    version_.store(version + 2, std::memory_order_release);
    return true;
  }

 private:
  static constexpr size_t kWords = sizeof(Region) / sizeof(uint64_t);
  using Words = std::array<uint64_t, kWords>;
  static_assert(offsetof(Region, module.start) == 0 && offsetof(Region, module.end) == 8);

  uint64_t word(size_t index) const { return words_[index].load(std::memory_order_relaxed); }

  std::atomic<uint64_t> version_ = 0;  // odd while it is written
  std::array<std::atomic<uint64_t>, kWords> words_{};
};

constinit std::array<Slot, 1024> slots;
constinit std::atomic<size_t> slots_taken = 0;
constinit std::atomic<uint64_t> changes = 0;
constinit std::atomic<bool> is_told = false;

std::span<Slot> used_slots() {
  return {slots.data(), std::min(slots_taken.load(std::memory_order_relaxed), slots.size())};
}

void drop(Slot& slot) {
  slot.write({});
  ++changes;
}

// In a full table, the slots are overwritten in turn.
void keep(const Region& region) {
  for (Slot& slot : used_slots()) {
    if (slot.is_empty() && slot.write(region)) {
      return;
    }
  }
  slots[slots_taken++ % slots.size()].write(region);
}

}  // namespace

const Region& ModuleFinder::look_up(uintptr_t address) {
  const auto is_valid = [this] {
    // All gaps stand or fall together.
    const uint64_t key = last_.module.fingerprint + (last_.is_module() ? last_.module.start : 0);
    if (last_.kind == Region::Kind::kLasting ||
        (last_.is_module() && use_ == Use::kNaming && is_told.load(std::memory_order_relaxed)) ||
        std::ranges::count(checked_, key) != 0) {
      return true;
    }
    const bool is_there = is_still_there(last_);
    checked_[checked_count_++ % checked_.size()] = is_there ? key : 0;
    return is_there;
  };
  for (Slot& slot : used_slots()) {
    if (slot.may_hold(address) && slot.read(last_) && last_.module.contains(address)) {
      if (is_valid()) {
        return last_;
      }
      drop(slot);
    }
  }
  last_ = region_in_list(address);
  if (last_.kind != Region::Kind::kUnsure) {
    keep(last_);
  }
  return last_;
}

void notice_change(bool follows_unloading) {
  is_told = true;
  for (Slot& slot : used_slots()) {
    if (Region region; !slot.is_empty() && slot.read(region) &&
                       (region.kind == Region::Kind::kGap ||
                        (region.kind == Region::Kind::kPassing && follows_unloading))) {
      drop(slot);
    }
  }
}

uint64_t change_count() { return changes.load(std::memory_order_relaxed); }

}  // namespace shim::modules
