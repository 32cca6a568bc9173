// The per-node table as CSV, spelled as the Gaudi analyzer does.
#include <fstream>
#include <shim/support/text.hpp>

#include "nodes/columns.hpp"
#include "nodes/files.hpp"

namespace trace_analyzer {
namespace {

std::string csv_cell(const Cell& cell, const NodeColumn& column) {
  if (const auto* integer = std::get_if<int64_t>(&cell)) {
    return std::to_string(*integer);
  }
  if (const auto* fraction = std::get_if<Thousandths>(&cell)) {
    return fraction->text();
  }
  const auto* text = std::get_if<std::string>(&cell);
  return text != nullptr ? shim::csv_cell(*text) : column.missing;
}

}  // namespace

void write_nodes_csv(const std::string& path, std::span<const NodeRow> rows, int64_t origin_ns) {
  std::ofstream file(path);
  std::string line;
  for (const NodeColumn& column : node_columns()) {
    line.append(column.heading) += ',';
  }
  line.back() = '\n';
  file << line;
  for (size_t row = 0; row < rows.size() && file; ++row) {
    const std::vector<Cell> cells = cells_of(rows[row], origin_ns);
    line.clear();
    for (size_t index = 0; index < cells.size(); ++index) {
      line.append(csv_cell(cells[index], node_columns()[index])) += ',';
    }
    line.back() = '\n';
    file << line;
  }
  file.close();
  if (!file) {
    throw std::system_error(errno, std::generic_category());
  }
}

}  // namespace trace_analyzer
