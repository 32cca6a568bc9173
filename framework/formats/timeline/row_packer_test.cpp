#include "formats/timeline/row_packer.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

namespace shim::test {
namespace {

using Stretches = std::vector<std::pair<int64_t, int64_t>>;

// Also checks that no two in a row overlap.
size_t rows_needed_for(const Stretches& spans) {
  RowPacker packer;
  std::map<size_t, Stretches> rows;
  for (const auto& span : spans) {
    const size_t row = packer.place(span.first, span.second);
    REQUIRE(row <= rows.size());
    rows[row].push_back(span);
  }
  for (auto& [row, own] : rows) {
    std::ranges::sort(own);
    REQUIRE(std::ranges::adjacent_find(own, [](const auto& earlier, const auto& later) {
              return earlier.second > later.first;
            }) == own.end());
  }
  return rows.size();
}

}  // namespace

TEST_CASE("spans take as many rows as are open together, and never overlap in any order") {
  Stretches spans;
  for (int64_t start = 0; start < 2000; ++start) {
    spans.emplace_back(start, start + 300);
  }
  CHECK(rows_needed_for(spans) == 300);
  std::shuffle(spans.begin(), spans.end(), std::mt19937(1));
  CHECK(rows_needed_for(spans) >= 300);
}

TEST_CASE("a span searches only the first rows for a gap") {
  const auto row_after_filling = [](size_t rows) {
    RowPacker packer;
    for (size_t row = 0; row < rows; ++row) {
      packer.place(0, 100);
    }
    packer.place(50, 100);  // its row is free before that
    return packer.place(0, 10);
  };
  CHECK(row_after_filling(RowPacker::kSearchedRows - 1) == RowPacker::kSearchedRows - 1);
  CHECK(row_after_filling(RowPacker::kSearchedRows) == RowPacker::kSearchedRows + 1);
}

}  // namespace shim::test
