// Small operations on strings, and a program's names and paths, which may hold any bytes, made fit
// to show.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace shim {

using Strings = std::vector<std::string>;

// The trimmed pieces that are not empty.
Strings split(std::string_view text, char separator);
std::string join(const Strings& pieces, std::string_view separator);
std::string lower_case(std::string_view text);
bool contains(const Strings& strings, std::string_view wanted);

// With U+FFFD for bytes that are not UTF-8.
std::string valid_utf8(std::string_view bytes);

// Passes UTF-8 on to `put` in pieces, with control characters as escapes such as \x1b. It allocates
// nothing.
template <class Put>
void escape_controls(std::string_view text, Put put) {
  for (size_t index = 0; index < text.size(); ++index) {
    const auto byte = [text](size_t place) { return static_cast<unsigned char>(text[place]); };
    const bool is_second_set =
        byte(index) == 0xC2 && index + 1 < text.size() && (byte(index + 1) & 0xE0) == 0x80;
    index += is_second_set ? 1 : 0;
    if (is_second_set || byte(index) < ' ' || byte(index) == 0x7F) {
      constexpr std::string_view kDigits = "0123456789abcdef";
      const std::array escape{'\\', 'x', kDigits[byte(index) / 16], kDigits[byte(index) % 16]};
      put(std::string_view(escape.data(), escape.size()));
    } else {
      put(text.substr(index, 1));
    }
  }
}

// Safe to show on a terminal: valid UTF-8, with control characters as escapes.
std::string printable(std::string_view bytes);

// As valid_utf8, and also without U+FFFE and U+FFFF, which XML cannot hold.
std::string valid_xml(std::string_view bytes);

// "; did you mean 'x'?" for the closest candidate, or nothing if none is close.
std::string suggestion(std::string_view name, const Strings& candidates);
// The same, but "; there are a, b" if none is close.
std::string suggestion_or_list(std::string_view name, const Strings& candidates);

// At most that many, and no part of a letter.
std::string_view first_bytes(std::string_view text, size_t most_bytes);

// Without its middle if it is long: the name of a kernel can fill a screen.
std::string shortened(std::string_view name);

// If it is long, without its template arguments and parameters.
std::string short_function(std::string_view name);

// If it is long, without its namespaces and its end: template arguments tell kernels apart.
std::string short_kernel(std::string_view name);

// Any name that is not of C++ stays as it is.
std::string demangled(const std::string& symbol);

// Quoted if need be, and guarded if a spreadsheet would run it as a formula.
std::string csv_cell(std::string_view bytes);

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

inline std::string_view file_name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace shim
