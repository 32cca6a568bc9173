// A file, gzipped or not, by lines or by bytes.
#pragma once

#include <optional>

#include "formats/files/unpacked_file.hpp"

namespace shim {

class LineReader {
 public:
  struct Line {
    std::string_view text;  // without its ending, or a BOM; a NUL follows it
    bool is_ended;
  };

  explicit LineReader(const Path& path) : file_(path) {}

  // Valid until the next reading. Throws an Error with the cause if it is too long, or UTF-16.
  std::optional<Line> read_line();

  // Fewer than `count` only at the end.
  size_t read(char* to, size_t count);

  bool is_gzip_cut_short() const { return file_.is_gzip_cut_short(); }

 private:
  // False at the end.
  bool refill();

  UnpackedFile file_;
  std::string block_;
  std::string_view rest_;  // of the block
  std::string line_;
  char ending_ = '\n';  // CR in a file that has no other
  bool is_at_start_ = true;
};

}  // namespace shim
