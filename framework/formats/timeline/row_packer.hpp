// Deals the spans of one track into rows, so that no two in a row overlap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace shim {

class RowPacker {
 public:
  // Only so many rows are searched for a gap, which bounds the cost of a span.
  static constexpr size_t kSearchedRows = 32;

  // A row that is free from the start until just before the end: the first, if it is a searched
  // one. Spans may come in any order.
  size_t place(int64_t start_ns, int64_t end_ns);

 private:
  std::vector<std::map<int64_t, int64_t>> rows_;  // when each is taken: from start to end
  std::multimap<int64_t, size_t> further_;        // the other rows, by when their last span ends
};

}  // namespace shim
