#include "formats/gaudi_csv/import/rows.hpp"

#include <algorithm>
#include <shim/support/text.hpp>

#include "formats/files/numbers.hpp"

namespace shim::gaudi_csv {
namespace {

// For each of the file's columns, which of ours it is, or kColumnCount.
std::vector<Column> match_columns(const CsvRow& heading, const Path& path) {
  std::vector<Column> columns;
  for (const std::string& cell : heading.cells) {
    const auto column = static_cast<Column>(
        std::ranges::find(kHeadings, letters_of(cell), letters_of) - kHeadings.begin());
    if (column != kColumnCount && std::ranges::count(columns, column) != 0) {
      throw Error("{}:{}: there are two columns '{}'", path.string(), heading.line,
                  kHeadings.at(column));
    }
    columns.push_back(column);
  }
  for (const Column needed : {kName, kEngine, kType, kTimestamp}) {
    if (std::ranges::count(columns, needed) == 0) {
      throw Error("{}:{}: there is no column '{}'", path.string(), heading.line,
                  kHeadings.at(needed));
    }
  }
  return columns;
}

// Without the apostrophe that keeps a spreadsheet from running a formula.
std::string_view unguarded(std::string_view cell) {
  return cell.starts_with('\'') && cell.find_first_of("=+-@\t\r", 1) == 1 ? cell.substr(1) : cell;
}

// A spreadsheet may write "5.5480451993E+08", or lose the nanoseconds in "5.55E+08".
bool has_lost_digits(std::string_view text) {
  const size_t mark = text.find_first_of("eE");
  if (mark == std::string_view::npos) {
    return false;
  }
  const size_t point = text.find('.');
  const std::string_view exponent = text.substr(mark + 1);
  const auto places = parse_number<uint8_t>(exponent.substr(exponent.starts_with('+') ? 1 : 0));
  return !places || point > mark || mark - point - 1 < *places + 3U;
}

}  // namespace

// The device's 64-bit registers are printed without a sign, also where they have gone below zero.
std::optional<int64_t> parse_integer(std::string_view text) {
  const std::optional<uint64_t> large = parse_number<uint64_t>(text);
  return large ? static_cast<int64_t>(*large) : parse_number<int64_t>(text);
}

void Row::refuse(Column column, std::string_view wanted) const {
  constexpr size_t kLongestShown = 60;
  throw Error("{}:{}: {} is '{}', but must be {}", path.string(), line, kHeadings.at(column),
              printable(first_bytes(cells.at(column), kLongestShown)), wanted);
}

std::string Row::with_decimal_point(Column column) const {
  std::string text(cells.at(column));
  std::ranges::replace(text, ',', has_decimal_comma ? '.' : ',');
  return text;
}

int64_t Row::time_ns() const {
  constexpr int64_t kLatestNs = int64_t{1} << 62;
  const std::string text = with_decimal_point(kTimestamp);
  const std::optional<int64_t> nanoseconds = nanoseconds_of(text);
  if (!nanoseconds || *nanoseconds < 0 || *nanoseconds > kLatestNs || has_lost_digits(text)) {
    refuse(kTimestamp, "microseconds in plain digits, such as 1234.567");
  }
  return *nanoseconds;
}

// Tools that hold a column with gaps as floating point write 7 as 7.0.
std::optional<int64_t> Row::integer(Column column) const {
  std::string_view text = cells.at(column);
  text.remove_suffix(text.ends_with(".0") || text.ends_with(",0") ? 2 : 0);
  return parse_integer(text);
}

double Row::number(Column column) const {
  if (const std::optional<int64_t> whole = integer(column)) {
    return static_cast<double>(*whole);
  }
  const std::optional<double> value = parse_number<double>(with_decimal_point(column));
  if (!value) {
    refuse(column, "a number");
  }
  return *value;
}

void read_rows(const Path& path, RunFacts& facts, const std::function<void(const Row&)>& take) {
  const std::string head = read_unpacked_head(path);
  const std::string_view heading = find_heading(head);
  const std::string_view title(head.data(), heading.empty() ? head.data() : heading.data());
  constexpr std::array kSeparators{',', ';', '\t', '|'};
  const char separator = *std::ranges::max_element(
      kSeparators, {}, [&](char letter) { return std::ranges::count(heading, letter); });
  const auto line = static_cast<uint64_t>(
      1 + std::max(std::ranges::count(title, '\n'), std::ranges::count(title, '\r')));
  std::vector<Column> columns;
  size_t fewest_cells = 0;
  UnpackedFile file(path);
  file.read(static_cast<unsigned>(title.size()));
  read_csv(file, path, line, separator, [&](const CsvRow& read) {
    const bool is_cut_short = !read.is_ended && file.is_gzip_cut_short();
    if (!is_cut_short && std::ranges::all_of(read.cells, &std::string::empty)) {
      return;
    }
    if (columns.empty()) {
      columns = match_columns(read, path);
      fewest_cells = columns.size();
      return;
    }
    if (is_cut_short || (!read.is_ended && read.cells.size() < fewest_cells)) {
      facts.warn(format("{} is cut short in line {}, so its last events are missing", path.string(),
                        read.line));
      return;
    }
    fewest_cells = std::min(fewest_cells, read.cells.size());
    Row row{path, read.line, separator != ','};
    for (size_t index = 0; index < read.cells.size(); ++index) {
      if (index >= columns.size() && !read.cells[index].empty()) {
        throw Error("{}:{}: the row has {} cells, but there are {} headings", path.string(),
                    read.line, read.cells.size(), columns.size());
      }
      if (index < columns.size() && columns[index] != kColumnCount) {
        row.cells.at(columns[index]) = unguarded(read.cells[index]);
      }
    }
    // Files that were joined repeat their headings.
    if (row.cells[kTimestamp] != kHeadings[kTimestamp]) {
      take(row);
    }
  });
}

}  // namespace shim::gaudi_csv
