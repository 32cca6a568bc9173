// Writes one gzip stream, whose blocks are compressed side by side.
#pragma once

#include <deque>
#include <future>
#include <vector>

#include "base/files.hpp"

namespace shim {

class GzipWriter {
 public:
  explicit GzipWriter(const File& file);

  // Takes the first `bytes` of `block`, and leaves other room in its place, which may be empty.
  void add(std::vector<char>& block, size_t bytes);
  void finish();

  // Without the blocks that are still being compressed.
  uint64_t written_bytes() const { return written_bytes_; }

 private:
  struct Block {
    std::vector<char> room;
    size_t bytes;
    uint32_t checksum = 0;
    std::string packed{};
    std::future<void> done{};  // last, so that it waits before the rest is destroyed
  };

  static void compress(Block& block);
  void write(std::string_view bytes);
  std::vector<char> write_oldest();

  const File& file_;
  size_t most_pending_;
  std::deque<Block> pending_;
  uint64_t written_bytes_ = 0;
  uint64_t plain_bytes_ = 0;
  uint32_t checksum_ = 0;
};

}  // namespace shim
