#include "formats/gaudi_csv/import/csv_reader.hpp"

#include <csv.h>

#include <algorithm>
#include <utility>

namespace shim {
namespace {

constexpr unsigned kBlockBytes = 1 << 16;
constexpr size_t kLongestRowBytes = 1 << 20;

// Gathers one row at a time, so that no exception has to pass through libcsv.
class RowParser {
 public:
  explicit RowParser(char separator) {
    csv_init(&parser_, CSV_REPALL_NL);
    csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  }
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;
  ~RowParser() { csv_free(&parser_); }

  // `text` has no line break but at its end. Returns whether that ended a row.
  bool parse(std::string_view text) {
    csv_parse(&parser_, text.data(), text.size(), add_cell, end_row, this);
    return std::exchange(is_ended_, false);
  }

  void finish() { csv_fini(&parser_, add_cell, end_row, this); }
  std::span<const std::string> take() { return std::span(cells_).first(std::exchange(count_, 0)); }

 private:
  static void add_cell(void* text, size_t bytes, void* data) {
    auto& self = *static_cast<RowParser*>(data);
    self.cells_.resize(std::max(self.cells_.size(), self.count_ + 1));
    self.cells_[self.count_++] = std::string_view(static_cast<const char*>(text), bytes);
  }

  static void end_row(int /*letter*/, void* data) {
    static_cast<RowParser*>(data)->is_ended_ = true;
  }

  csv_parser parser_{};
  Strings cells_;
  size_t count_ = 0;
  bool is_ended_ = false;
};

}  // namespace

void read_csv(UnpackedFile& file, const Path& path, uint64_t line, char separator,
              const std::function<void(const CsvRow&)>& take) {
  RowParser parser(separator);
  uint64_t row_line = line;
  size_t row_bytes = 0;
  char previous = '\0';
  for (std::string block; !(block = file.read(kBlockBytes)).empty();) {
    for (std::string_view rest = block; !rest.empty();) {
      const auto length = static_cast<size_t>(
          std::ranges::find_if(rest, [](char letter) { return letter == '\n' || letter == '\r'; }) -
          rest.begin());
      const std::string_view piece = rest.substr(0, length + 1);
      rest.remove_prefix(piece.size());
      line += length < piece.size() && (piece != "\n" || previous != '\r') ? 1U : 0U;
      previous = piece.back();
      if ((row_bytes += piece.size()) > kLongestRowBytes) {
        throw Error("{}:{}: a row is longer than the limit of {} bytes; is a quote left open?",
                    path.string(), row_line, kLongestRowBytes);
      }
      if (parser.parse(piece)) {
        take({parser.take(), std::exchange(row_line, line), true});
        row_bytes = 0;
      }
    }
  }
  parser.finish();
  take({parser.take(), row_line, false});
}

}  // namespace shim
