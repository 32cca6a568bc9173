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

  // In the whole text, of a character of the latest value.
  uint64_t offset_of(const char* character) const {
    return dropped_bytes_ + static_cast<uint64_t>(character - buffer_.data());
  }

  // These throw an Error that names the place. A flaw in the value's syntax goes before `cause`.
  [[noreturn]] void refuse(std::string_view cause) const;
  // Any thread may call this one, with a copy of the value.
  [[noreturn]] void refuse(std::string_view value, uint64_t offset, std::string_view cause) const;

 private:
  bool read_more();
  std::optional<std::string_view> scan_value(bool is_kept);
  std::optional<std::string_view> scan_word();
  void check_syntax(std::string_view text, uint64_t offset, bool is_whole) const;
  std::string place_of(uint64_t offset) const;  // "file:line:column"

  Path path_;
  UnpackedFile file_;
  std::string buffer_;
  size_t next_ = 0;
  size_t end_ = 0;
  uint64_t dropped_bytes_ = 0;  // of the text before the buffer
};

}  // namespace shim::chrome
