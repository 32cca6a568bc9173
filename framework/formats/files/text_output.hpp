// Buffered text for the formats.
#pragma once

#include <array>
#include <charconv>
#include <cstring>
#include <optional>
#include <unordered_map>

#include "formats/files/gzip_writer.hpp"
#include "formats/sink.hpp"

namespace shim {

std::string json_string(std::string_view bytes);

// No std::exception, so that nothing on the way makes an error of it.
struct TooLarge {};

class TextOutput {
 public:
  using Escape = std::string (*)(std::string_view text);

  // Compresses if the name ends in ".gz". Throws TooLarge past the request's limit.
  TextOutput(const SinkContext& context, Escape escape);
  TextOutput(const TextOutput&) = delete;
  TextOutput& operator=(const TextOutput&) = delete;
  ~TextOutput() = default;

  // These are inline, since a timeline has millions of short pieces.
  [[gnu::always_inline]] TextOutput& operator<<(std::string_view text) {
    std::copy_n(text.data(), text.size(), room_for(text.size()));
    next_ += text.size();
    return *this;
  }
  TextOutput& operator<<(int64_t number) {
    constexpr size_t kMostDigits = 20;
    char* const start = room_for(kMostDigits);
    next_ = std::to_chars(start, start + kMostDigits, number).ptr;
    return *this;
  }

  // Escapes each of the run's interned strings once.
  std::string_view escaped(const char* interned) {
    const Recent& recent = recent_[place_of(interned)];
    return recent.interned == interned ? recent.escaped : escape_anew(interned);
  }

  void end_event() {
    if (used_bytes() >= kBlockBytes) {
      flush();
    }
  }
  void finish();

 private:
  static constexpr size_t kBlockBytes = 1 << 19;
  static constexpr int kRecentBits = 6;

  struct Recent {
    const char* interned = nullptr;
    std::string_view escaped;
  };

  static size_t place_of(const char* interned) {
    return reinterpret_cast<uintptr_t>(interned) * 0x9E3779B97F4A7C15 >> (64 - kRecentBits);
  }
  size_t used_bytes() const { return static_cast<size_t>(next_ - buffer_.data()); }
  [[gnu::always_inline]] char* room_for(size_t bytes) {
    if (static_cast<size_t>(end_ - next_) < bytes) [[unlikely]] {
      grow(bytes);
    }
    return next_;
  }
  void grow(size_t bytes);
  std::string_view escape_anew(const char* interned);
  void flush();

  const File& file_;
  Escape escape_;
  std::vector<char> buffer_;
  char* next_ = nullptr;
  char* end_ = nullptr;
  std::optional<GzipWriter> compressor_;
  uint64_t written_bytes_ = 0;
  uint64_t most_bytes_;
  std::unordered_map<const char*, std::string> escaped_;
  std::array<Recent, 1 << kRecentBits> recent_;
};

}  // namespace shim
