#include "formats/text_output.hpp"

#include <array>
#include <charconv>

#include "base/json.hpp"

namespace shim {

std::string json_string(std::string_view bytes) { return to_json(std::string(bytes)); }

std::string csv_cell(std::string_view bytes) {
  std::string text = valid_utf8(bytes);
  if (text.find_first_of("=+-@\t\r") == 0) {
    text.insert(0, "'");
  }
  if (text.find_first_of(",\"\r\n\t") == std::string::npos && !text.starts_with(' ') &&
      !text.ends_with(' ')) {
    return text;
  }
  std::string quoted = "\"";
  for (const char letter : text) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + '"';
}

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
