// Buffered text for the formats.
#pragma once

#include <memory>
#include <unordered_map>

#include "formats/sink.hpp"

struct gzFile_s;

namespace shim {

std::string json_string(std::string_view bytes);

// No std::exception, so that nothing on the way makes an error of it.
struct TooLarge {};

class TextOutput {
 public:
  using Escape = std::string (*)(std::string_view text);

  // Compresses if the name ends in ".gz". Throws TooLarge past the request's limit.
  TextOutput(const SinkContext& context, Escape escape);

  TextOutput& operator<<(std::string_view text) {
    buffer_ += text;
    return *this;
  }
  TextOutput& operator<<(int64_t number);

  // Escapes each of the run's interned strings once.
  std::string_view escaped(const char* interned);

  void end_event();
  void finish();

 private:
  void flush();

  const File& file_;
  Escape escape_;
  std::string buffer_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> compressor_{nullptr, nullptr};
  uint64_t written_bytes_ = 0;
  uint64_t most_bytes_;
  std::unordered_map<const char*, std::string> escaped_;
};

}  // namespace shim
