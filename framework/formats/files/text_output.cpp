#include "formats/files/text_output.hpp"

#include <array>
#include <charconv>

#include "base/json.hpp"

namespace shim {

std::string json_string(std::string_view bytes) { return to_json(std::string(bytes)); }

TextOutput& TextOutput::operator<<(int64_t number) {
  std::array<char, 24> digits{};
  buffer_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  return *this;
}

std::string_view TextOutput::escaped(const char* interned) {
  const auto [entry, is_new] = escaped_.try_emplace(interned);
  if (is_new) {
    entry->second = escape_(interned);
  }
  return entry->second;
}

void TextOutput::end_event() {
  constexpr size_t kBufferBytes = 1 << 18;
  if (buffer_.size() >= kBufferBytes) {
    flush();
  }
}

void TextOutput::flush() {
  file_.write(buffer_);
  buffer_.clear();
}

}  // namespace shim
