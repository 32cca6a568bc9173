#include "recipe_text.hpp"

#include "tables.hpp"

namespace recipe_dumper {
namespace {

void append(const Table& table, std::string& text) {
  // One long cell must not push every row's later columns off the screen.
  constexpr size_t kWidestColumn = 48;
  std::vector<size_t> widths;
  for (const std::string& heading : table.headings) {
    widths.push_back(heading.size());
    for (const Row& row : table.rows) {
      widths.back() =
          std::max(widths.back(), std::min(kWidestColumn, row[widths.size() - 1].size()));
    }
  }
  const auto append_row = [&](const Row& row) {
    text += '\n';
    for (size_t column = 0; column < row.size(); ++column) {
      text += "  " + row[column];
      text.append(widths[column] - std::min(widths[column], row[column].size()), ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
  };
  text += "\n\n" + table.title;
  append_row(table.headings);
  for (const Row& row : table.rows) {
    append_row(row);
  }
}

}  // namespace

std::string recipe_text(const gaudi::Recipe& recipe) {
  std::string text = plain(recipe.graph.name) + "\n" + summary_of(recipe);
  append(node_table(recipe), text);
  append(tensor_table(recipe), text);
  for (const Table& table : command_tables(recipe)) {
    append(table, text);
  }
  return text;
}

}  // namespace recipe_dumper
