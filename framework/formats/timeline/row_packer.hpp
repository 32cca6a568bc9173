// Deals the spans of one track into rows, so that no two in a row overlap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace shim {

class RowPacker {
 public:
  // The first row that is free from the start until just before the end. Spans may come in any
  // order.
  size_t place(int64_t start_ns, int64_t end_ns);

 private:
  std::vector<std::map<int64_t, int64_t>> rows_;  // when each is taken: from start to end
};

}  // namespace shim
