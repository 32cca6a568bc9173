#include "runtime/dispatch/call_memory.hpp"

#include <algorithm>
#include <cstdint>
#include <shim/support/memory.hpp>
#include <utility>

namespace shim {
namespace {

constexpr size_t kSmallestBlock = 64 << 10;
constexpr size_t kLargestSpare = 2 << 20;

}  // namespace

void* CallMemory::allocate(size_t bytes) {
  if (bytes > PTRDIFF_MAX) {
    return nullptr;
  }
  bytes = (bytes + 15) / 16 * 16;
  if (block_ == nullptr || bytes > static_cast<size_t>(block_->end() - top_)) {
    const size_t needed = std::max(bytes + sizeof(Block), kSmallestBlock);
    Block* block = nullptr;
    if (spare_ != nullptr && spare_->bytes >= needed) {
      block = std::exchange(spare_, nullptr);
    } else if ((block = static_cast<Block*>(map_unlocked(needed))) != nullptr) {
      block->bytes = needed;
    } else {
      return nullptr;
    }
    block->previous = block_;
    block_ = block;
    top_ = block->begin();
  }
  return std::exchange(top_, top_ + bytes);
}

void CallMemory::release(Mark mark) {
  while (block_ != nullptr && (mark < block_->begin() || mark > block_->end())) {
    Block* unused = std::exchange(block_, block_->previous);
    if (unused->bytes <= kLargestSpare && (spare_ == nullptr || spare_->bytes < unused->bytes)) {
      std::swap(unused, spare_);
    }
    if (unused != nullptr) {
      munmap(unused, unused->bytes);
    }
  }
  top_ = block_ != nullptr ? mark : nullptr;
}

void CallMemory::unmap() {
  release(nullptr);
  if (Block* block = std::exchange(spare_, nullptr)) {
    munmap(block, block->bytes);
  }
}

}  // namespace shim
