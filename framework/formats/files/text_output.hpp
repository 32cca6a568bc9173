// Buffered text for the formats.
#pragma once

#include <unordered_map>

#include "base/files.hpp"

namespace shim {

std::string json_string(std::string_view bytes);

class TextOutput {
 public:
  using Escape = std::string (*)(std::string_view text);

  TextOutput(const File& file, Escape escape) : file_(file), escape_(escape) {}

  TextOutput& operator<<(std::string_view text) {
    buffer_ += text;
    return *this;
  }
  TextOutput& operator<<(int64_t number);

  // Escapes each of the run's interned strings once.
  std::string_view escaped(const char* interned);

  void end_event();
  void flush();

 private:
  const File& file_;
  Escape escape_;
  std::string buffer_;
  std::unordered_map<const char*, std::string> escaped_;
};

}  // namespace shim
