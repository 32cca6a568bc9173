// Aligned columns for the text summary.
#pragma once

#include <shim/run.hpp>
#include <shim/support/text.hpp>

namespace trace_analyzer {

using shim::shortened;

using Cells = std::vector<std::string>;

// The first row is the headings, and the first columns are names. A column with nothing under its
// heading is left out.
void print_table(const shim::Report& report, const std::vector<Cells>& table,
                 size_t name_columns = 2);

// Says how many rows are not shown, if any.
void print_rest(const shim::Report& report, size_t hidden_rows);

// After an empty line, unless it has no rows. `table` has the headings and the first of `all_rows`.
void print_rows(const shim::Report& report, const std::vector<Cells>& table, size_t all_rows,
                size_t name_columns = 1);

// `most_rows` is 0 for all.
size_t rows_to_show(size_t rows, size_t most_rows);

template <class Rows>
auto first_rows(const Rows& rows, size_t most_rows) {
  return std::span(rows).first(rows_to_show(rows.size(), most_rows));
}

// For tables that share a screen. Only 0 gives 0.
inline size_t part_of(size_t most_rows, size_t parts) { return (most_rows + parts - 1) / parts; }

}  // namespace trace_analyzer
