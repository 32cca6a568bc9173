// A nameless temporary file, for what is too large to keep in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace trace_analyzer {

// It is made on first use. Failures throw.
class SpillFile {
 public:
  SpillFile() = default;
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  // Returns where the bytes are.
  int64_t append(std::span<const std::byte> bytes);
  void read(int64_t offset, std::span<std::byte> bytes) const;

 private:
  int descriptor_ = -1;
  int64_t size_ = 0;
};

}  // namespace trace_analyzer
