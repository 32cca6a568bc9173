// A report's "layout": the sections that say what the rest of its JSON is. docs/reports.md
// describes it. It may come from a file, so nothing here relies on its shape.
#pragma once

#include <shim/report.h>

#include "base/json.hpp"

namespace shim::report {

constexpr int kVersion = 2;

// Adds a member that is true for each shim_report_flag.
void add_flags(Json& part, uint32_t flags);
const char* unit_name(uint32_t unit);

// The host's own, for the findings.
Json advice_section();

// A path is a list of keys and indexes. Null if it leads nowhere.
const Json& at(const Json& value, const Json& path);
Json* find(Json& value, const Json& path);

// Its keys alone, as in "mpi.jobs.ranks".
std::string dotted(const Json& path, std::string_view separator = ".");

// The first with that flag, or null.
const Json& column_with(const Json& table, const char* flag);

// The table, figure or column with that dotted path, or null.
const Json& described(const Json& layout, const std::string& keys);

// The number of rows that the table had besides those that it has.
size_t rows_left_out(const Json& owner, const Json& table);
void count_left_out(Json& owner, const Json& table, size_t more_rows);

bool is_ordered(const Json& table);

// The indexes of the `most` rows that matter most, in the order in which they are shown.
std::vector<size_t> choose_rows(const Json::Array& rows, const Json& table, size_t most);

// Leaves only those rows, and returns how many it has dropped.
size_t trim_rows(Json::Array& rows, const Json& table, size_t most);

// The same for the table whose path counts from `owner`, with the count beside it.
void trim_table(Json& owner, const Json& table, size_t most);

}  // namespace shim::report
