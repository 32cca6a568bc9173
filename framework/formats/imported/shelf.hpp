// Holds blocks of bytes: the first in memory, and the rest in a scratch file. For any thread.
#pragma once

#include <deque>
#include <mutex>
#include <shim/support/scratch.hpp>
#include <vector>

namespace shim::imported {

class Shelf {
 public:
  struct Block {
    const std::byte* held;  // null if it is in the file
    uint64_t offset;
    size_t bytes;
  };

  explicit Shelf(size_t memory_bytes = size_t{16} << 20) : free_bytes_(memory_bytes) {}

  Block put(std::span<const std::byte> bytes);

  // The result may lie in `buffer`.
  std::span<const std::byte> get(const Block& block, std::vector<std::byte>& buffer) const;

 private:
  std::mutex mutex_;
  size_t free_bytes_;
  std::deque<std::vector<std::byte>> held_;
  ScratchFile file_;
};

}  // namespace shim::imported
