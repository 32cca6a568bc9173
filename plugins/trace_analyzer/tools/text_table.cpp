#include "tools/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace trace_analyzer {

void print_table(const shim::Report& report, const std::vector<Cells>& table, size_t name_columns) {
  Cells lines(table.size());
  for (size_t column = 0; column < table.front().size(); ++column) {
    size_t width = 0;
    for (const Cells& cells : std::span(table).subspan(1)) {
      width = std::max(width, cells[column].size());
    }
    for (size_t row = 0; width > 0 && row < table.size(); ++row) {
      lines[row] += fmt::format(fmt::runtime(column < name_columns ? "{:<{}}  " : "{:>{}}  "),
                                table[row][column], std::max(width, table.front()[column].size()));
    }
  }
  for (const std::string& line : lines) {
    report.line(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void print_rest(const shim::Report& report, size_t hidden_rows) {
  if (hidden_rows != 0) {
    report.line(fmt::format("and {} more; 'shim_ctl report --all' shows them", hidden_rows));
  }
}

size_t rows_to_show(size_t rows, size_t most_rows) {
  return most_rows == 0 ? rows : std::min(rows, most_rows);
}

std::string shortened(std::string_view name) {
  constexpr size_t kEndBytes = 20;
  if (name.size() <= 2 * kEndBytes + 3) {
    return std::string(name);
  }
  const auto letter_start = [name](size_t index) {
    while (index > 0 && (static_cast<unsigned char>(name[index]) & 0xC0U) == 0x80U) {
      --index;
    }
    return index;
  };
  return fmt::format("{}...{}", name.substr(0, letter_start(kEndBytes)),
                     name.substr(letter_start(name.size() - kEndBytes)));
}

}  // namespace trace_analyzer
