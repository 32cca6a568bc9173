// What the text and HTML dumps say, before either is laid out.
#pragma once

#include <shim/support/text.hpp>

#include "model/recipe.hpp"

namespace recipe_dumper {

using shim::printable;
using Row = shim::Strings;

struct Table {
  std::string title;
  Row headings;
  std::vector<Row> rows;
};

std::string microseconds(int64_t nanoseconds);

std::string summary_of(const gaudi::Recipe& recipe);
Table node_table(const gaudi::Recipe& recipe);
Table tensor_table(const gaudi::Recipe& recipe);
std::vector<Table> command_tables(const gaudi::Recipe& recipe);

}  // namespace recipe_dumper
