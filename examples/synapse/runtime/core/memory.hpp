// The memory that a device can reach.
#pragma once

#include <map>
#include <memory>

#include "core/failure.hpp"

namespace synapse {

// Queued work holds these, so memory that is freed too early lasts until the work is done.
using Pointer = std::shared_ptr<std::byte>;

constexpr uint64_t kAlignment = 128;
constexpr uint64_t aligned(uint64_t size) {
  return (size + kAlignment - 1) / kAlignment * kAlignment;
}

Pointer allocate_zeros(uint64_t size);

// Blocks that do not overlap, by address.
class AddressSpace {
 public:
  struct Block {
    Pointer memory;
    uint64_t size;
    bool is_mapped;  // the program owns it
  };

  explicit AddressSpace(const char* block_kind) : block_kind_(block_kind) {}

  bool is_free(uint64_t address, uint64_t size) const;
  void add(uint64_t address, Block block);
  // Returns its size.
  uint64_t remove(uint64_t address, bool is_mapped);

  // The range must lie within one block.
  Pointer at(uint64_t address, uint64_t size) const;

 protected:
  std::map<uint64_t, Block> blocks_;

 private:
  const char* block_kind_;
};

// Its addresses are not the host's, so a program that dereferences one fails as on a real device.
class DeviceMemory : private AddressSpace {
 public:
  DeviceMemory(uint64_t base, uint64_t capacity)
      : AddressSpace("device allocation"), base_(base), capacity_(capacity), next_(base) {}

  uint64_t allocate(uint64_t size, uint64_t hint);
  void release(uint64_t address) { used_ -= aligned(remove(address, false)); }
  uint64_t free_bytes() const { return capacity_ - used_; }
  using AddressSpace::at;

 private:
  bool fits(uint64_t address, uint64_t size) const;
  uint64_t find_room(uint64_t size, uint64_t hint) const;

  uint64_t base_;
  uint64_t capacity_;
  uint64_t next_;
  uint64_t used_ = 0;
};

}  // namespace synapse
