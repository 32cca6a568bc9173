// Messages and small operations on strings.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace shim {

using Strings = std::vector<std::string>;

// Compiled once: libshim.so cannot link the shared fmt, and fmt's inline form is slow to build.
std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

template <class... Arguments>
std::string format(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  return format_arguments(pattern, fmt::make_format_args(arguments...));
}

// A failure whose message is ready for the user.
class Error : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit Error(fmt::format_string<Arguments...> pattern, Arguments&&... arguments)
      : std::runtime_error(format_arguments(pattern, fmt::make_format_args(arguments...))) {}
};

// The trimmed pieces that are not empty.
Strings split(std::string_view text, char separator);
std::string join(const Strings& pieces, std::string_view separator);
std::string lower_case(std::string_view text);
bool contains(const Strings& strings, std::string_view wanted);

std::string valid_utf8(std::string_view bytes);

// Safe to show on a terminal: valid UTF-8, with control characters as escapes.
std::string printable(std::string_view bytes);

// "; did you mean 'x'?" for the closest candidate, or nothing if none is close.
std::string suggestion(std::string_view name, const Strings& candidates);
// The same, but "; there are a, b" if none is close.
std::string suggestion_or_list(std::string_view name, const Strings& candidates);

// Globs that a name must fit one of, and '!' globs that it must fit none of.
class GlobList {
 public:
  explicit GlobList(const Strings& globs);

  // The name is known under `alias` too, unless that is null.
  bool matches(const char* name, const char* alias = nullptr) const;

  bool matches_any(const Strings& names) const;

 private:
  Strings wanted_;
  Strings excluded_;
};

}  // namespace shim
