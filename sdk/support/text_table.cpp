#include <fmt/format.h>

#include <algorithm>
#include <shim/support/text_table.hpp>

namespace shim {

Strings aligned_lines(const std::vector<Strings>& rows, ColumnLayout layout) {
  std::vector<size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], std::min(row[column].size(), layout.widest));
    }
  }
  Strings lines;
  for (const Strings& row : rows) {
    std::string& line = lines.emplace_back();
    for (size_t column = 0; column < row.size(); ++column) {
      line += column < layout.first_figure ? fmt::format("{:<{}}  ", row[column], widths[column])
                                           : fmt::format("{:>{}}  ", row[column], widths[column]);
    }
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

}  // namespace shim
