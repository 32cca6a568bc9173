// JSON text of any size, plain or gzipped, handed out one value at a time.
#pragma once

#include <optional>

#include "formats/files/unpacked_file.hpp"

namespace shim::chrome {

class JsonInput {
 public:
  static constexpr int kEnd = -1;
  // So many bytes after any value may be read.
  static constexpr size_t kPaddingBytes = 64;

  explicit JsonInput(const Path& path);

  // The next character that is not white space, or kEnd.
  int peek();
  bool take(char wanted);

  // Its brackets and quotes pair up, but no more is checked. It lasts until the next use of the
  // input. Nothing if the text ends within it.
  std::optional<std::string_view> take_value();

  // Of any size. False if the text ends within it.
  bool skip_value();

  bool is_gzip_cut_short() const { return file_.is_gzip_cut_short(); }

  // "file:line:column" of the next character.
  std::string place() const { return place_of(buffer_.data() + next_); }

  // These throw an Error that names the place. A flaw in the value's syntax goes before `cause`.
  [[noreturn]] void refuse(std::string_view cause) const;
  [[noreturn]] void refuse(std::string_view value, std::string_view cause) const;

 private:
  bool read_more();
  std::optional<std::string_view> scan_value(bool is_kept);
  std::optional<std::string_view> scan_word();
  void check_syntax(std::string_view text, bool is_whole) const;
  std::string place_of(const char* character) const;

  Path path_;
  UnpackedFile file_;
  std::string buffer_;
  size_t next_ = 0;
  size_t end_ = 0;
  uint64_t dropped_bytes_ = 0;  // of the text before the buffer
};

}  // namespace shim::chrome
