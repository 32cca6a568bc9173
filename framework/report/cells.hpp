// A table of the report as lines of text.
#pragma once

#include "report/demand.hpp"

namespace shim::report {

// As its column or figure says. With `is_whole`, a long name is not shortened.
std::string show_value(const Json& value, const Json& description, bool is_whole);

// An extra is hidden in the summary, and a detail always.
bool is_shown(const Json& part, const View& view);

struct TableText {
  Strings lines;
  size_t hidden_rows = 0;
};

// `table` is its layout. The lines are not yet printable.
TableText show_table(const Json& report, const Json& table, bool is_simulated, const View& view,
                     size_t most_rows);

}  // namespace shim::report
