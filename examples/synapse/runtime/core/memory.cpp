#include "core/memory.hpp"

#include <cstdlib>

namespace synapse {

Pointer allocate_zeros(uint64_t size) {
  // Large blocks cost nothing until they are touched.
  auto* memory = static_cast<std::byte*>(calloc(size, 1));
  if (memory == nullptr) {
    fail(synOutOfHostMemory, "the host has no room for {} bytes", size);
  }
  return {memory, [](std::byte* block) { free(block); }};
}

bool AddressSpace::is_free(uint64_t address, uint64_t size) const {
  if (size > UINT64_MAX - address) {
    return false;
  }
  const auto after = blocks_.lower_bound(address + size);
  return after == blocks_.begin() ||
         std::prev(after)->first + std::prev(after)->second.size <= address;
}

void AddressSpace::add(uint64_t address, Block block) {
  require(is_free(address, block.size), "{} bytes at {:#x} overlap a {}", block.size, address,
          block_kind_);
  blocks_.emplace(address, std::move(block));
}

uint64_t AddressSpace::remove(uint64_t address, bool is_mapped) {
  const auto found = blocks_.find(address);
  require(found != blocks_.end(), "no {} starts at {:#x}", block_kind_, address);
  require(found->second.is_mapped == is_mapped, "the memory at {:#x} came from {}", address,
          is_mapped ? "synHostMalloc" : "synHostMap");
  return blocks_.extract(found).mapped().size;
}

Pointer AddressSpace::at(uint64_t address, uint64_t size) const {
  const auto after = blocks_.upper_bound(address);
  require(
      after != blocks_.begin() && address - std::prev(after)->first < std::prev(after)->second.size,
      "{:#x} is in no {}", address, block_kind_);
  const auto& [start, block] = *std::prev(after);
  const uint64_t offset = address - start;
  require(size <= block.size - offset, "{} bytes are needed at {:#x}, and its {} has {} from there",
          size, address, block_kind_, block.size - offset);
  return {block.memory, block.memory.get() + offset};
}

bool DeviceMemory::fits(uint64_t address, uint64_t size) const {
  return address >= base_ && address % kAlignment == 0 && address - base_ <= capacity_ - size &&
         is_free(address, size);
}

// Addresses are reused as late as possible, so that a stale one is noticed.
uint64_t DeviceMemory::find_room(uint64_t size, uint64_t hint) const {
  if (size <= free_bytes()) {
    for (const uint64_t address : {hint, next_, base_}) {
      if (fits(address, size)) {
        return address;
      }
    }
    for (const auto& [start, block] : blocks_) {
      if (fits(start + aligned(block.size), size)) {
        return start + aligned(block.size);
      }
    }
  }
  fail(synOutOfDeviceMemory, "the device has no room for {} bytes; {} are free", size,
       free_bytes());
}

uint64_t DeviceMemory::allocate(uint64_t size, uint64_t hint) {
  const uint64_t address = find_room(size, hint);
  add(address, {allocate_zeros(size), size, false});
  used_ += aligned(size);
  next_ = address + aligned(size);
  return address;
}

}  // namespace synapse
