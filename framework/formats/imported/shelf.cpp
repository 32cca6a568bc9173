#include "formats/imported/shelf.hpp"

#include <system_error>

namespace shim::imported {

Shelf::Block Shelf::put(std::span<const std::byte> bytes) {
  std::unique_lock lock(mutex_);
  if (bytes.size() > free_bytes_) {
    try {
      return {nullptr, file_.append(bytes), bytes.size()};
    } catch (const std::system_error&) {
      free_bytes_ = SIZE_MAX;  // without room on the disk, memory may still do
    }
  }
  free_bytes_ -= bytes.size();
  std::vector<std::byte>& copy = held_.emplace_back();
  lock.unlock();
  copy.assign(bytes.begin(), bytes.end());
  return {copy.data(), 0, copy.size()};
}

std::span<const std::byte> Shelf::get(const Block& block, std::vector<std::byte>& buffer) const {
  if (block.held != nullptr) {
    return {block.held, block.bytes};
  }
  buffer.resize(std::max(buffer.size(), block.bytes));
  const std::span bytes = std::span(buffer).first(block.bytes);
  file_.read(block.offset, bytes);
  return bytes;
}

}  // namespace shim::imported
