#include "tools/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <shim/support/text_table.hpp>

namespace trace_analyzer {

void print_table(const shim::Report& report, const std::vector<Cells>& table, size_t name_columns) {
  std::vector<Cells> filled(table.size());
  size_t names = 0;
  for (size_t column = 0; column < table.front().size(); ++column) {
    if (std::ranges::all_of(std::span(table).subspan(1),
                            [column](const Cells& cells) { return cells[column].empty(); })) {
      continue;
    }
    names += column < name_columns ? 1 : 0;
    for (size_t row = 0; row < table.size(); ++row) {
      filled[row].push_back(table[row][column]);
    }
  }
  for (const std::string& line : shim::aligned_lines(filled, {.first_figure = names})) {
    report.line(line);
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
