// The rows of a CSV file, through libcsv.
#pragma once

#include <span>

#include "base/text.hpp"
#include "formats/files/unpacked_file.hpp"

namespace shim {

struct CsvRow {
  std::span<const std::string> cells;
  uint64_t line;  // where it begins
  bool is_ended;  // false for a last row without a line break
};

// Reads the rest of `file`, which is at line `line` of `path`. Throws an Error at a row over 1 MiB.
void read_csv(UnpackedFile& file, const Path& path, uint64_t line, char separator,
              const std::function<void(const CsvRow&)>& take);

}  // namespace shim
