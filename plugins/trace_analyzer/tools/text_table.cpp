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

void print_rows(const shim::Report& report, const std::vector<Cells>& table, size_t all_rows,
                size_t name_columns) {
  if (table.size() > 1) {
    report.line("");
    print_table(report, table, name_columns);
    print_rest(report, all_rows - (table.size() - 1));
  }
}

size_t rows_to_show(size_t rows, size_t most_rows) {
  return most_rows == 0 ? rows : std::min(rows, most_rows);
}

}  // namespace trace_analyzer
