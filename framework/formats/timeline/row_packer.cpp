#include "formats/timeline/row_packer.hpp"

#include <algorithm>

namespace shim {
namespace {

bool take(std::map<int64_t, int64_t>& taken, int64_t start_ns, int64_t end_ns) {
  const auto later = taken.lower_bound(end_ns);
  if (later != taken.begin() && std::prev(later)->second > start_ns) {
    return false;
  }
  int64_t& taken_until = taken.try_emplace(later, start_ns, end_ns)->second;
  taken_until = std::max(taken_until, end_ns);
  // Forgetting the earliest gaps bounds the memory.
  constexpr size_t kMostGaps = 1024;
  if (taken.size() > kMostGaps) {
    taken.begin()->second = std::next(taken.begin())->second;
    taken.erase(std::next(taken.begin()));
  }
  return true;
}

}  // namespace

size_t RowPacker::place(int64_t start_ns, int64_t end_ns) {
  for (size_t row = 0; row < kSearchedRows; ++row) {
    if (take(row < rows_.size() ? rows_[row] : rows_.emplace_back(), start_ns, end_ns)) {
      return row;
    }
  }
  size_t row = kSearchedRows + further_.size();
  // The one that became free last, since a later span may begin earlier.
  if (const auto busy = further_.upper_bound(start_ns); busy != further_.begin()) {
    row = further_.extract(std::prev(busy)).mapped();
  }
  further_.emplace(end_ns, row);
  return row;
}

}  // namespace shim
