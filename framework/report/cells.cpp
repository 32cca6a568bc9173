#include "report/cells.hpp"

#include <algorithm>
#include <cmath>
#include <shim/support/text_table.hpp>
#include <shim/support/units.hpp>
#include <span>

#include "report/amounts.hpp"
#include "report/layout.hpp"

namespace shim::report {
namespace {

using Rows = std::vector<const Json*>;

bool is_textual(const Json& column) {
  const std::string& unit = column["unit"].string();
  return unit == "text" || unit == "function" || unit == "kernel";
}

std::string show_cell(const Json& row, const Json& column, bool is_whole) {
  const Json& value = at(row, column["path"]);
  if (value.is_null()) {
    return column["unknown"].boolean() ? "unknown" : "";
  }
  const bool is_zero =
      value.is_boolean() ? !value.boolean() : value.is_number() && value.number() == 0;
  return is_zero && column["optional"].boolean() ? ""
                                                 : printable(show_value(value, column, is_whole));
}

std::string indented(const std::string& name, int64_t depth) {
  constexpr int64_t kDeepestIndent = 16;
  return std::string(2 * static_cast<size_t>(std::clamp<int64_t>(depth, 0, kDeepestIndent)), ' ') +
         (depth > kDeepestIndent ? format("[{}] ", depth) : "") + name;
}

// Columns, each with its heading first.
class Grid {
 public:
  explicit Grid(const Rows& rows) : rows_(rows), cells_(rows.size() + 1) {}

  // Unless all of its cells are empty.
  template <class Show>
  void add(const std::string& heading, bool is_name, Show show) {
    Strings column{printable(heading)};
    std::ranges::transform(rows_, std::back_inserter(column),
                           [&show](const Json* row) { return show(*row); });
    if (std::all_of(column.begin() + 1, column.end(), [](auto& cell) { return cell.empty(); })) {
      return;
    }
    names_ += is_name && names_ == cells_.front().size() ? 1U : 0U;
    for (size_t row = 0; row < column.size(); ++row) {
      cells_[row].push_back(std::move(column[row]));
    }
  }

  Strings lines(const char* remark) {
    if (!cells_.front().empty()) {
      cells_.front().front() += remark;
    }
    return aligned_lines(cells_, {.first_figure = names_});
  }

 private:
  const Rows& rows_;
  std::vector<Strings> cells_;
  size_t names_ = 0;
};

// More parts than these could not be told apart. The heading is the legend, and as wide as the
// bars.
void add_bars(Grid& grid, const Json& table, const Rows& rows) {
  constexpr std::string_view kMarks = "#-.";
  Rows parts;
  Strings legend;
  for (const Json& column : table["columns"].items()) {
    if (column["part"].boolean() && parts.size() == kMarks.size()) {
      return;
    }
    if (column["part"].boolean()) {
      legend.push_back(format("{} {}", kMarks[parts.size()], column["title"].string()));
      parts.push_back(&column);
    }
  }
  const auto sum_of = [&parts](const Json& row, size_t count) {
    double sum = 0;
    for (const Json* part : std::span(parts).first(count)) {
      sum += std::clamp(at(row, (*part)["path"]).number(), 0.0, 1e300);
    }
    return sum;
  };
  double longest = 0;
  for (const Json* row : rows) {
    longest = std::max(longest, sum_of(*row, parts.size()));
  }
  const std::string heading = join(legend, "  ");
  grid.add(heading, false, [&](const Json& row) {
    std::string bar;
    for (size_t part = 0; longest > 0 && part < parts.size(); ++part) {
      const double end = sum_of(row, part + 1) / longest * static_cast<double>(heading.size());
      bar.resize(end > 0 ? static_cast<size_t>(std::lround(end)) : 0, kMarks[part]);
    }
    return longest > 0 ? bar + std::string(heading.size() - bar.size(), ' ') : bar;
  });
}

Strings show_columns(const Json::Array& all_rows, const Rows& rows, const Json& table,
                     bool is_simulated, const View& view) {
  const Json& mark = column_with(table, "simulated");
  const auto is_marked = [&mark](const Json* row) { return at(*row, mark["path"]).boolean(); };
  const bool are_all_simulated =
      mark.is_null() ? is_simulated : std::ranges::all_of(rows, is_marked);
  Grid grid(rows);
  for (const Json& column : table["columns"].items()) {
    const auto is_as_first = [&](const Json& row) {
      return at(row, column["path"]) == at(all_rows.front(), column["path"]);
    };
    if (!is_shown(column, view) || column.has("columns") || &column == &mark ||
        (column["if_varied"].boolean() && std::ranges::all_of(all_rows, is_as_first))) {
      continue;
    }
    const bool is_name = column["names"].boolean();
    grid.add(column["title"].string(), is_name || is_textual(column), [&](const Json& row) {
      return indented(show_cell(row, column, view.rows == SIZE_MAX),
                      is_name && table["tree"].boolean() ? row["depth"].integer() : 0);
    });
  }
  add_bars(grid, table, rows);
  grid.add("", false, [&](const Json& row) {
    return std::string(!are_all_simulated && is_marked(&row) ? "simulated" : "");
  });
  return grid.lines(are_all_simulated ? " (simulated)" : "");
}

Strings show_paragraphs(const Rows& rows, const Json& column, const View& view) {
  Strings lines;
  for (size_t index = 0; index < rows.size(); ++index) {
    if (index != 0 && !view.is_summary()) {
      lines.emplace_back();
    }
    const std::string text =
        format("{}. {}\n", index + 1, at(*rows[index], column["path"]).string());
    for (size_t start = 0, end = 0; (end = text.find('\n', start)) != std::string::npos;
         start = end + 1) {
      lines.push_back(text.substr(start, end - start));
    }
  }
  return lines;
}

// Empty if it is too large to be drawn.
Strings show_matrix(const Json::Array& rows, const Json& table) {
  constexpr uint64_t kWidest = 8;
  const Json::Array& columns = table["columns"].items();
  const auto place = [&columns](const Json& row, size_t column) {
    return static_cast<uint64_t>(at(row, columns[column]["path"]).integer());
  };
  uint64_t last = columns.size() > 2 ? 0 : kWidest;
  for (const Json& row : rows) {
    last = last < kWidest ? std::max({last, place(row, 0), place(row, 1)}) : last;
  }
  if (last >= kWidest) {
    return {};
  }
  std::vector<Strings> cells(last + 2, Strings(last + 2, "-"));
  cells[0][0] = table["title"].string();
  for (size_t index = 0; index <= last; ++index) {
    cells[index + 1][0] = format("{} {}", columns[0]["title"].string(), index);
    cells[0][index + 1] = format("{} {}", columns[1]["title"].string(), index);
  }
  for (const Json& row : rows) {
    cells[place(row, 0) + 1][place(row, 1) + 1] =
        show_cell(row, column_with(table, "weighs"), false);
  }
  return aligned_lines(cells, {.first_figure = 1});
}

}  // namespace

std::string show_value(const Json& value, const Json& description, bool is_whole) {
  const std::string& unit = description["unit"].string();
  if (value.is_string()) {
    return is_whole             ? value.string()
           : unit == "function" ? short_function(value.string())
           : unit == "kernel"   ? short_kernel(value.string())
                                : shortened(value.string());
  }
  if (value.is_boolean()) {
    return value.boolean() ? "yes" : "no";
  }
  if (value.is_number() && !std::isfinite(value.number())) {
    return "n/a";
  }
  if (!value.is_number() || unit == "id") {
    return to_json(value);
  }
  if (unit == "moment_ns") {
    return show_moment(value.integer());
  }
  if (unit == "number" && std::abs(value.number()) < 1e4) {
    return format("{:.4g}", value.number());
  }
  if (unit == "ratio") {
    return format("{:.{}f}%", 100 * value.number(), value.number() < 0.0995 ? 1 : 0);
  }
  return compare::show_amount(value.number(), compare::unit_named(unit));
}

bool is_shown(const Json& part, const View& view) {
  return !part["detail"].boolean() && !(part["extra"].boolean() && view.is_summary());
}

TableText show_table(const Json& report, const Json& table, bool is_simulated, const View& view,
                     size_t most_rows) {
  const Json::Array& all_rows = at(report, table["path"]).items();
  const size_t count = all_rows.size() + rows_left_out(report, table);
  if (all_rows.empty()) {
    return {};
  }
  if (table["matrix"].boolean() && count == all_rows.size()) {
    if (Strings lines = show_matrix(all_rows, table); !lines.empty()) {
      return {std::move(lines)};
    }
  }
  const Json* paragraph = nullptr;
  for (const Json& column : table["columns"].items()) {
    paragraph = column["paragraph"].boolean() && is_shown(column, view) ? &column : paragraph;
  }
  if (paragraph != nullptr && view.is_summary()) {
    most_rows = std::max<size_t>(view.rows / 3, 1);
  } else if (most_rows < view.rows && count == most_rows + 1) {
    ++most_rows;  // saying that there is one more would take its line
  }
  Rows rows;
  for (const size_t index : choose_rows(all_rows, table, most_rows)) {
    if (view.rows == SIZE_MAX || !table["optional"].boolean() ||
        at(all_rows[index], column_with(table, "weighs")["path"]).number() != 0) {
      rows.push_back(&all_rows[index]);
    }
  }
  if (rows.empty()) {
    return {{}, count};
  }
  return {paragraph != nullptr ? show_paragraphs(rows, *paragraph, view)
                               : show_columns(all_rows, rows, table, is_simulated, view),
          count - rows.size()};
}

}  // namespace shim::report
