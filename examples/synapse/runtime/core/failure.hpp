// Inside the library a failure is an exception; at its edge, a status and perhaps a line of log.
#pragma once

#include <fmt/core.h>
#include <synapse_api.h>

#include <stdexcept>
#include <string>

namespace synapse {

struct Failure : std::runtime_error {
  Failure(synStatus its_status, const std::string& cause)
      : std::runtime_error(cause), status(its_status) {}

  synStatus status;
};

// Compiled once, so that programs need no libfmt.so and the build stays quick.
std::string format_values(fmt::string_view text, fmt::format_args values);

template <class... Values>
std::string formatted(fmt::string_view text, const Values&... values) {
  return format_values(text, fmt::make_format_args(values...));
}

template <class... Values>
[[noreturn]] void fail(synStatus status, fmt::string_view text, const Values&... values) {
  throw Failure(status, formatted(text, values...));
}

template <class... Values>
void require(bool holds, fmt::string_view text, const Values&... values) {
  if (!holds) {
    fail(synInvalidArgument, text, values...);
  }
}

// What a caller's pointer points to.
template <class Value>
Value& given(Value* pointer, const char* what) {
  if (pointer == nullptr) {
    fail(synInvalidArgument, "{} is null", what);
  }
  return *pointer;
}

inline void require_array(const void* items, uint64_t count, const char* what) {
  require(items != nullptr || count == 0, "{} is null", what);
}

inline void require_no_flags(uint32_t flags) { require(flags == 0, "unknown flags {:#x}", flags); }

// Copies the text with its terminator, or fails.
void copy_text(const std::string& text, char* buffer, uint64_t capacity);

synStatus status_of(const std::exception& error);

// Puts `context` before the cause of whatever `body` throws.
template <class Body>
auto within(const std::string& context, const Body& body) {
  try {
    return body();
  } catch (const std::exception& error) {
    fail(status_of(error), "{}: {}", context, error.what());
  }
}

synStatus report(const char* function, const std::exception& error);

// The body of an exported function. One that returns nothing has succeeded.
template <class Body>
synStatus guarded(const Body& body, const char* function = __builtin_FUNCTION()) {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return synSuccess;
    } else {
      return body();
    }
  } catch (const std::exception& error) {
    return report(function, error);
  }
}

}  // namespace synapse
