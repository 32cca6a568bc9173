// The rows of a CSV file, through libcsv.
#pragma once

#include <span>

#include "base/files.hpp"
#include "base/text.hpp"

namespace shim {

struct CsvRow {
  std::span<const std::string> cells;
  uint64_t line;  // where it begins
  bool is_ended;  // false for a last row without a line break
};

// Enough of a file's beginning to tell its kind.
std::string read_head(const Path& path);

// Reads from the byte `offset`, which is on line `line`. Throws an Error at a row over 1 MiB.
void read_csv(const Path& path, uint64_t offset, uint64_t line, char separator,
              const std::function<void(const CsvRow&)>& take);

}  // namespace shim
