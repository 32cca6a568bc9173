#include "model/arena.hpp"

namespace gaudi {
namespace {

uint64_t aligned(uint64_t bytes) {
  constexpr uint64_t kCacheLine = 128;
  return std::max(kCacheLine, (bytes + kCacheLine - 1) / kCacheLine * kCacheLine);
}

}  // namespace

Arena::Arena(uint64_t capacity) { add_gap(0, capacity); }

void Arena::add_gap(uint64_t offset, uint64_t bytes) {
  if (bytes != 0) {
    gaps_.emplace(offset, bytes);
    gaps_by_size_.emplace(bytes, offset);
  }
}

void Arena::remove_gap(uint64_t offset, uint64_t bytes) {
  gaps_.erase(offset);
  gaps_by_size_.erase({bytes, offset});
}

// A gap begins where a tenancy does, so only the last one overlapped can be left in part.
void Arena::move_in(uint64_t offset, Tenancy tenancy, Indexes& overwritten) {
  auto old = last_tenants_.lower_bound(offset);
  while (old != last_tenants_.end() && old->first < tenancy.end) {
    overwritten.push_back(old->second.tensor);
    if (old->second.end > tenancy.end) {
      last_tenants_.emplace(tenancy.end, old->second);
    }
    old = last_tenants_.erase(old);
  }
  last_tenants_.emplace(offset, tenancy);
}

std::optional<uint64_t> Arena::allocate(uint32_t tensor, uint64_t bytes, Indexes& overwritten) {
  bytes = aligned(bytes);
  const auto gap = gaps_by_size_.lower_bound({bytes, 0});
  if (gap == gaps_by_size_.end()) {
    return std::nullopt;
  }
  const auto [size, offset] = *gap;
  remove_gap(offset, size);
  add_gap(offset + bytes, size - bytes);
  move_in(offset, {offset + bytes, tensor}, overwritten);
  high_water_ = std::max(high_water_, offset + bytes);
  return offset;
}

void Arena::release(uint64_t offset, uint64_t bytes) {
  bytes = aligned(bytes);
  if (const auto next = gaps_.find(offset + bytes); next != gaps_.end()) {
    bytes += next->second;
    remove_gap(next->first, next->second);
  }
  if (auto previous = gaps_.lower_bound(offset); previous != gaps_.begin()) {
    const auto [previous_offset, previous_bytes] = *--previous;
    if (previous_offset + previous_bytes == offset) {
      remove_gap(previous_offset, previous_bytes);
      offset = previous_offset;
      bytes += previous_bytes;
    }
  }
  add_gap(offset, bytes);
}

}  // namespace gaudi
