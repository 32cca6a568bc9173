#include "output.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstdio>
#include <cstring>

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

std::string table_text(const std::vector<Strings>& rows, std::string_view indent,
                       size_t first_figure) {
  std::vector<size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], printable(row[column]).size());
    }
  }
  std::string text;
  for (const Strings& row : rows) {
    std::string line(indent);
    for (size_t column = 0; column < row.size(); ++column) {
      line += column < first_figure ? format("{:<{}}  ", printable(row[column]), widths[column])
                                    : format("{:>{}}  ", printable(row[column]), widths[column]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

void print_table(const std::vector<Strings>& rows, std::string_view indent) {
  print(table_text(rows, indent));
}

void tell(std::string_view text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

void tell_problems(const Problems& problems) {
  for (const Problem& problem : problems.all()) {
    tell(problem.text() + "\n");
  }
}

std::string shell_word(const std::string& text) {
  const bool is_plain = !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::strchr("_-./+,=:", letter) != nullptr;
  });
  return is_plain ? text : "'" + boost::replace_all_copy(text, "'", "'\\''") + "'";
}

}  // namespace shim::ctl
