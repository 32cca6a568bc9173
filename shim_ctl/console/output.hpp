// What commands print, and the statuses that they exit with.
#pragma once

#include <shim/support/files.hpp>

#include "config/problems.hpp"

namespace shim::ctl {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;
constexpr int kRunFailed = 125;

// Standard output. Throws an Error if it cannot be written.
void print(std::string_view text);
void print_json(const Json& value);

// Made printable, and ended.
void print_line(std::string_view text);

// As in "FILE: CallLogger > HostProfiler".
void print_saved_chain(const std::string& file, const Strings& chain);

// Printable lines in aligned columns: to the left, and from `first_figure` on to the right.
std::string table_text(std::vector<Strings> rows, std::string_view indent,
                       size_t first_figure = SIZE_MAX);
void print_table(const std::vector<Strings>& rows, std::string_view indent = "");

// Standard error, with each line made printable.
void tell(std::string_view text);
void tell_problems(const Problems& problems);

}  // namespace shim::ctl
