#include "console/output.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <shim/support/text_table.hpp>

namespace shim::ctl {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output: {}", std::strerror(errno));
  }
}

void print_json(const Json& value) { print(to_pretty_json(value)); }

void print_line(std::string_view text) { print(printable(text) + "\n"); }

void print_saved_chain(const std::string& file, const Strings& chain) {
  print_line(format("{}: {}", file, chain.empty() ? "nothing is enabled" : join(chain, " > ")));
}

std::string table_text(std::vector<Strings> rows, std::string_view indent, size_t first_figure) {
  for (Strings& row : rows) {
    std::ranges::transform(row, row.begin(), printable);
  }
  std::string text;
  for (const std::string& line : aligned_lines(rows, {.first_figure = first_figure})) {
    text += format("{}{}\n", line.empty() ? "" : indent, line);
  }
  return text;
}

void print_table(const std::vector<Strings>& rows, std::string_view indent) {
  print(table_text(rows, indent));
}

void tell(std::string_view text) {
  std::string safe;
  for (size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find('\n'), text.size());
    safe.append(printable(text.substr(0, end))).append(text.substr(end, 1));
  }
  static_cast<void>(std::fwrite(safe.data(), 1, safe.size(), stderr));
}

void tell_problems(const Problems& problems) {
  for (const Problem& problem : problems.all()) {
    tell(problem.text() + "\n");
  }
}

}  // namespace shim::ctl
