#include "common/text.hpp"

#include <cxxabi.h>
#include <utf8.h>

#include <memory>

namespace common {

std::string valid_utf8(std::string_view bytes) {
  // The library throws on a sequence cut off by the end, so the end gets a byte of padding.
  std::string text = utf8::replace_invalid(std::string(bytes) + ' ');
  text.pop_back();
  return text;
}

std::string_view first_bytes(std::string_view text, size_t most_bytes) {
  constexpr size_t kLongestLetter = 4;
  for (size_t end = most_bytes; end < text.size() && most_bytes - end < kLongestLetter; --end) {
    if ((static_cast<unsigned char>(text[end]) & 0xC0U) != 0x80U) {
      return text.substr(0, end);
    }
  }
  return text.substr(0, most_bytes);
}

std::string shortened(std::string_view name) {
  constexpr size_t kEndBytes = 20;
  if (name.size() <= 2 * kEndBytes + 3) {
    return std::string(name);
  }
  return std::string(first_bytes(name, kEndBytes))
      .append("...")
      .append(name.substr(first_bytes(name, name.size() - kEndBytes).size()));
}

std::string demangled(const std::string& symbol) {
  // Without the prefix, a C name such as "f" would be read as a type.
  if (!symbol.starts_with("_Z")) {
    return symbol;
  }
  const std::unique_ptr<char, decltype(&free)> readable(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), free);
  return readable != nullptr ? readable.get() : symbol;
}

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

}  // namespace common
