#define FMT_HEADER_ONLY
#include "base/text.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <numeric>

#include "common/text.hpp"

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

bool fits_any(const Strings& globs, const char* name, const char* alias) {
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    return fnmatch(glob.c_str(), name, 0) == 0 ||
           (alias != nullptr && fnmatch(glob.c_str(), alias, 0) == 0);
  });
}

}  // namespace

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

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
  return fmt::format("{}", fmt::join(pieces, separator));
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

std::string valid_utf8(std::string_view bytes) { return common::valid_utf8(bytes); }

std::string printable(std::string_view bytes) {
  std::string text;
  for (const char letter : valid_utf8(bytes)) {
    if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7f') {
      text += fmt::format("\\x{:02x}", letter);
    } else {
      text += letter;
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
  return closest == nullptr ? "" : fmt::format("; did you mean '{}'?", *closest);
}

std::string suggestion_or_list(std::string_view name, const Strings& candidates) {
  const std::string hint = suggestion(name, candidates);
  return hint.empty() ? "; there are " + join(candidates, ", ") : hint;
}

GlobList::GlobList(const Strings& globs) {
  for (const std::string& glob : globs) {
    if (glob.starts_with('!')) {
      excluded_.push_back(glob.substr(1));
    } else {
      wanted_.push_back(glob);
    }
  }
}

bool GlobList::matches_any(const Strings& names) const {
  return std::ranges::any_of(names,
                             [this](const std::string& name) { return matches(name.c_str()); });
}

bool GlobList::matches(const char* name, const char* alias) const {
  return (wanted_.empty() || fits_any(wanted_, name, alias)) && !fits_any(excluded_, name, alias);
}

}  // namespace shim
