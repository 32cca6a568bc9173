// The per-node table as an Excel workbook, with a sheet of totals by operation.
#include <fmt/format.h>
#include <xlsxwriter.h>

#include <array>
#include <fstream>
#include <shim/support/text.hpp>

#include "device/operations.hpp"
#include "nodes/columns.hpp"
#include "nodes/files.hpp"

namespace trace_analyzer {
namespace {

// The format's limits. One row of each sheet holds the headings.
constexpr size_t kRowsInASheet = 1'048'575;
constexpr size_t kLongestText = 32'767;

void check(lxw_error error) {
  if (error != LXW_NO_ERROR) {
    throw std::runtime_error(lxw_strerror(error));
  }
}

template <class Made>
Made* made(Made* pointer) {
  if (pointer == nullptr) {
    throw std::runtime_error("libxlsxwriter has no memory, or cannot make a temporary file");
  }
  return pointer;
}

std::string cell_text(std::string_view bytes) {
  std::string text = shim::valid_xml(bytes.substr(0, kLongestText));
  // Readers take "_x0041_" for the escape of a letter, unless its first underscore is escaped.
  constexpr std::string_view kEscapedUnderscore = "_x005F_";
  for (size_t at = 0; (at = text.find("_x", at)) != std::string::npos; ++at) {
    if (text.find_first_not_of("0123456789ABCDEFabcdef", at + 2) == at + 6 && text[at + 6] == '_') {
      text.replace(at, 1, kEscapedUnderscore);
      at += kEscapedUnderscore.size() - 1;
    }
  }
  return std::string(shim::first_bytes(text, kLongestText - 1));
}

class Workbook {
 public:
  explicit Workbook(const std::string& path) {
    lxw_workbook_options options{};
    options.constant_memory = LXW_TRUE;
    book_.reset(made(workbook_new_opt(path.c_str(), &options)));
    heading_format_ = made(workbook_add_format(book_.get()));
    format_set_bold(heading_format_);
    fraction_format_ = made(workbook_add_format(book_.get()));
    format_set_num_format(fraction_format_, "0.000");
  }

  // Rows that one sheet cannot hold go on in "NAME 2", "NAME 3" and so on.
  template <class Row, class CellsOf>
  void add_table(const std::string& name, std::span<const char* const> headings,
                 std::span<const Row> rows, CellsOf cells_of_row) {
    for (size_t first = 0; first < rows.size(); first += kRowsInASheet) {
      const auto count = static_cast<lxw_row_t>(std::min(rows.size() - first, kRowsInASheet));
      lxw_worksheet* sheet =
          add_sheet(first == 0 ? name : fmt::format("{} {}", name, first / kRowsInASheet + 1),
                    headings, count);
      for (lxw_row_t row = 0; row < count; ++row) {
        lxw_col_t column = 0;
        for (const Cell& cell : cells_of_row(rows[first + row])) {
          write(sheet, row + 1, column++, cell);
        }
      }
    }
  }

  void close() { check(workbook_close(book_.release())); }

 private:
  lxw_worksheet* add_sheet(const std::string& name, std::span<const char* const> headings,
                           lxw_row_t rows) {
    lxw_worksheet* sheet = made(workbook_add_worksheet(book_.get(), name.c_str()));
    lxw_col_t column = 0;
    for (const char* heading : headings) {
      const size_t width = std::string_view(heading).ends_with("Name") ? 40 : std::strlen(heading);
      check(worksheet_set_column(sheet, column, column, static_cast<double>(width + 4), nullptr));
      check(worksheet_write_string(sheet, 0, column++, heading, heading_format_));
    }
    worksheet_freeze_panes(sheet, 1, 0);
    check(worksheet_autofilter(sheet, 0, 0, rows, static_cast<lxw_col_t>(column - 1)));
    return sheet;
  }

  void write(lxw_worksheet* sheet, lxw_row_t row, lxw_col_t column, const Cell& cell) {
    if (const auto* integer = std::get_if<int64_t>(&cell)) {
      check(worksheet_write_number(sheet, row, column, static_cast<double>(*integer), nullptr));
    } else if (const auto* fraction = std::get_if<Thousandths>(&cell)) {
      check(worksheet_write_number(sheet, row, column, fraction->value(), fraction_format_));
    } else if (const auto* bytes = std::get_if<std::string>(&cell)) {
      std::string text = cell_text(*bytes);
      // The library takes "<r>...</r>" for markup of its own, and would copy it unescaped.
      if (text.starts_with("<r>") && text.ends_with("</r>")) {
        text += ' ';
      }
      check(worksheet_write_string(sheet, row, column, text.c_str(), nullptr));
    }
  }

  std::unique_ptr<lxw_workbook, void (*)(lxw_workbook*)> book_{nullptr, lxw_workbook_free};
  lxw_format* heading_format_ = nullptr;
  lxw_format* fraction_format_ = nullptr;
};

std::vector<Operation> operations_of(std::span<const NodeRow> rows) {
  std::vector<std::pair<const WorkSpan*, const Task*>> spans;
  for (const NodeRow& row : rows) {
    for (const WorkSpan* span : row.node->spans) {
      spans.emplace_back(span, row.node->task);
    }
  }
  std::ranges::sort(spans, {}, [](const auto& span) { return span.first->time.start_ns; });
  OperationTotals totals;
  for (const auto& [span, task] : spans) {
    totals.add(*task, *span);
  }
  return totals.sorted();
}

}  // namespace

void write_nodes_xlsx(const std::string& path, std::span<const NodeRow> rows, int64_t origin_ns) {
  // The library would find out only at the end, and print the cause itself.
  if (!std::ofstream(path)) {
    throw std::system_error(errno, std::generic_category());
  }
  Workbook book(path);
  std::vector<const char*> headings;
  for (const NodeColumn& column : node_columns()) {
    headings.push_back(column.heading);
  }
  book.add_table("Nodes", headings, rows,
                 [origin_ns](const NodeRow& row) { return cells_of(row, origin_ns); });

  constexpr std::array kOperationHeadings{"Op Name",  "Unit",      "Runs",     "Active (us)",
                                          "Min (us)", "Mean (us)", "Max (us)", "Simulated"};
  const std::vector<Operation> operations = operations_of(rows);
  book.add_table(
      "Operations", kOperationHeadings, std::span(operations), [](const Operation& operation) {
        return std::vector<Cell>{
            std::string(operation.name),          std::string(operation.unit),
            static_cast<int64_t>(operation.runs), Thousandths{operation.active_ns},
            Thousandths{operation.times.min_ns},  Thousandths{operation.times.mean_ns},
            Thousandths{operation.times.max_ns},  int64_t{operation.is_simulated ? 1 : 0}};
      });
  book.close();
}

}  // namespace trace_analyzer
