#include <cxxabi.h>
#include <utf8.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <shim/support/text.hpp>

namespace shim {
namespace {

size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : left) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column < row.size(); ++column) {
      const size_t replaced = diagonal + (letter == right[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

Strings split(std::string_view text, char separator) {
  Strings pieces;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(piece.size() + 1, text.size()));
    if (const size_t first = piece.find_first_not_of(' '); first != std::string_view::npos) {
      pieces.emplace_back(piece.substr(first, piece.find_last_not_of(' ') - first + 1));
    }
  }
  return pieces;
}

std::string join(const Strings& pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) {
    text.append(&piece == pieces.data() ? "" : separator).append(piece);
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return lowered;
}

bool contains(const Strings& strings, std::string_view wanted) {
  return std::ranges::find(strings, wanted) != strings.end();
}

std::string printable(std::string_view bytes) {
  std::string text;
  escape_controls(valid_utf8(bytes), [&text](std::string_view piece) { text += piece; });
  return text;
}

std::string valid_xml(std::string_view bytes) {
  std::string text = valid_utf8(bytes);
  for (const char* forbidden : {"\uFFFE", "\uFFFF"}) {
    for (size_t place = 0; (place = text.find(forbidden, place)) != std::string::npos;) {
      text.replace(place, std::string_view(forbidden).size(), "\uFFFD");
    }
  }
  return text;
}

std::string suggestion(std::string_view name, const Strings& candidates) {
  constexpr size_t kLongestCompared = 64;
  const std::string wanted = lower_case(name.substr(0, kLongestCompared));
  const std::string* closest = nullptr;
  size_t least = std::max<size_t>(2, wanted.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    const std::string lowered = lower_case(candidate);
    size_t distance = edit_distance(wanted, lowered);
    if (wanted.size() > 2 && lowered.find(wanted) != std::string::npos) {
      distance = std::min<size_t>(distance, 2);
    }
    if (distance < least) {
      least = distance;
      closest = &candidate;
    }
  }
  return closest == nullptr ? "" : "; did you mean '" + *closest + "'?";
}

std::string suggestion_or_list(std::string_view name, const Strings& candidates) {
  const std::string hint = suggestion(name, candidates);
  return hint.empty() ? "; there are " + join(candidates, ", ") : hint;
}

std::string valid_utf8(std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; })) {
    return std::string(bytes);
  }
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
  // Some spreadsheets trim a cell before they look at it.
  if (const size_t first = text.find_first_not_of(" \n");
      first != std::string::npos && text.find_first_of("=+-@\t\r") == first) {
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

}  // namespace shim
