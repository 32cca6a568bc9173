#include "recipe_text.hpp"

#include <shim/support/text_table.hpp>

#include "tables.hpp"

namespace recipe_dumper {
namespace {

void append(const Table& table, std::string& text) {
  // One long cell must not push every row's later columns off the screen.
  constexpr size_t kWidestColumn = 48;
  std::vector<Row> rows{table.headings};
  rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  text += "\n\n" + table.title;
  for (const std::string& line : shim::aligned_lines(rows, {.widest = kWidestColumn})) {
    text += "\n  " + line;
  }
}

}  // namespace

std::string recipe_text(const gaudi::Recipe& recipe) {
  std::string text = printable(recipe.graph.name) + "\n" + summary_of(recipe);
  append(node_table(recipe), text);
  append(tensor_table(recipe), text);
  for (const Table& table : command_tables(recipe)) {
    append(table, text);
  }
  return text;
}

}  // namespace recipe_dumper
