// Sorts more records than fit in memory, through a scratch file.
#pragma once

#include <array>
#include <functional>
#include <shim/support/scratch.hpp>
#include <string>
#include <vector>

#include "base/raw_bytes.hpp"

namespace shim {

class RecordSorter {
 public:
  using Key = std::array<uint64_t, 4>;
  using Visit = std::function<void(const Key& key, std::string_view body)>;

  explicit RecordSorter(size_t memory_bytes = size_t{16} << 20) : memory_bytes_(memory_bytes) {}

  void add(const Key& key, std::string_view body);
  uint64_t count() const { return count_; }

  // Gives every record, once. Those with equal keys come in any order.
  void drain(const Visit& visit);

 private:
  struct Held {
    Key key;
    uint32_t offset;
    uint32_t bytes;
  };

  void drain_held(const Visit& visit);
  void spill();

  size_t memory_bytes_;
  uint64_t count_ = 0;
  std::vector<Held> held_;
  std::string bodies_;
  ScratchFile file_;
  std::vector<uint64_t> run_bounds_{0};  // the file is a row of sorted runs
};

}  // namespace shim
