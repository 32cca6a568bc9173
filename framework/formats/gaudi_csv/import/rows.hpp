// The rows of an event CSV by heading, however a spreadsheet has saved them.
#pragma once

#include <optional>

#include "capture/reader/event_source.hpp"
#include "formats/gaudi_csv/gaudi_csv.hpp"
#include "formats/gaudi_csv/import/csv_reader.hpp"

namespace shim::gaudi_csv {

// A cell that is not what its column needs is an Error that names the file and the line.
struct Row {
  int64_t time_ns() const;
  double number(Column column) const;
  std::optional<int64_t> integer(Column column) const;  // empty, and no Error, for other text
  std::string with_decimal_point(Column column) const;
  [[noreturn]] void refuse(Column column, std::string_view wanted) const;

  const Path& path;
  uint64_t line = 0;
  bool has_decimal_comma = false;
  std::array<std::string_view, kColumnCount> cells{};  // empty for a column that the file lacks
};

std::optional<int64_t> parse_integer(std::string_view text);

void read_rows(const Path& path, RunFacts& facts, const std::function<void(const Row&)>& take);

}  // namespace shim::gaudi_csv
