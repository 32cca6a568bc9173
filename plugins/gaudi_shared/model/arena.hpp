// One memory's addresses, as a recipe's tensors come and go.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "model/graph.hpp"

namespace gaudi {

class Arena {
 public:
  explicit Arena(uint64_t capacity);

  // The offset of the smallest gap that fits. Adds the tensors that it overwrites to `overwritten`.
  std::optional<uint64_t> allocate(uint32_t tensor, uint64_t bytes, Indexes& overwritten);
  void release(uint64_t offset, uint64_t bytes);

  uint64_t high_water() const { return high_water_; }

 private:
  struct Tenancy {
    uint64_t end;
    uint32_t tensor;
  };

  void add_gap(uint64_t offset, uint64_t bytes);
  void remove_gap(uint64_t offset, uint64_t bytes);
  void move_in(uint64_t offset, Tenancy tenancy, Indexes& overwritten);

  std::map<uint64_t, uint64_t> gaps_;  // offset to size
  std::set<std::pair<uint64_t, uint64_t>> gaps_by_size_;
  std::map<uint64_t, Tenancy> last_tenants_;
  uint64_t high_water_ = 0;
};

}  // namespace gaudi
