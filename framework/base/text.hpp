// Formatted messages.
#pragma once

#include <fmt/core.h>

#include <shim/support/globs.hpp>
#include <shim/support/text.hpp>
#include <stdexcept>

namespace shim {

// Compiled once: libshim.so cannot link the shared fmt, and fmt's inline form is slow to build.
std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

// An object, since a call of a function would also find std::format through its arguments.
struct Formatter {
  template <class... Arguments>
  std::string operator()(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) const {
    return format_arguments(pattern, fmt::make_format_args(arguments...));
  }
};
inline constexpr Formatter
    format;  // NOLINT(readability-identifier-naming): it is used as a function

// Quoted if need be, so that a shell reads it as one word.
std::string shell_word(const std::string& text);

// A failure whose message is ready for the user.
class Error : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit Error(fmt::format_string<Arguments...> pattern, Arguments&&... arguments)
      : std::runtime_error(format_arguments(pattern, fmt::make_format_args(arguments...))) {}
};

}  // namespace shim
