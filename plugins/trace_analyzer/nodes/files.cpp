#include "nodes/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "common/text.hpp"
#include "nodes/columns.hpp"

namespace trace_analyzer {
namespace {

namespace fs = std::filesystem;

std::string csv_cell(const Cell& cell, const NodeColumn& column) {
  if (const auto* integer = std::get_if<int64_t>(&cell)) {
    return std::to_string(*integer);
  }
  if (const auto* fraction = std::get_if<Thousandths>(&cell)) {
    return fraction->text();
  }
  const auto* text = std::get_if<std::string>(&cell);
  return text != nullptr ? common::csv_cell(*text) : column.missing;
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

void write_whole_file(NodeWriter* write, const std::string& path, std::span<const NodeRow> rows,
                      int64_t origin_ns) {
  std::string draft;
  const auto give_up = [&](const std::string& cause) {
    unlink(draft.c_str());
    throw std::runtime_error(fmt::format("cannot write {}: {}", path, cause));
  };
  try {
    const fs::file_status old = fs::status(path);
    if (fs::exists(old) && !fs::is_regular_file(old)) {
      write(path, rows, origin_ns);
      return;
    }
    const fs::path target = fs::weakly_canonical(fs::absolute(path));
    fs::create_directories(target.parent_path());
    draft = fmt::format("{}.{}.tmp", target.string(), getpid());
    write(draft, rows, origin_ns);
    if (fs::exists(old)) {
      fs::permissions(draft, old.permissions());
    }
    fs::rename(draft, target);
  } catch (const std::system_error& error) {
    give_up(error.code().message());
  } catch (const std::exception& error) {
    give_up(error.what());
  }
}

}  // namespace trace_analyzer
