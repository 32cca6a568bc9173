// Text built in memory that the caller provides, since a hook may run in a signal handler.
#pragma once

#include <fmt/core.h>

#include <shim/call.hpp>

namespace call_logger {

// What does not fit is cut off.
class Line {
 public:
  explicit Line(std::span<char> room) : room_(room) {}

  std::string_view text() const { return {room_.data(), used_}; }

  template <class... Arguments>
  void add(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    add_formatted(pattern, fmt::make_format_args(arguments...));
  }

  void add_text(std::string_view text) {
    used_ += text.copy(room_.data() + used_, room_.size() - used_);
  }
  void add_value(const shim::Value& value, size_t max_string);
  void add_integer(const shim_type* type, int64_t value);

 private:
  void add_formatted(fmt::string_view pattern, fmt::format_args arguments);
  void add_bit_set(const shim_type& type, int64_t value);
  void add_string(const char* address, size_t max_string);
  void add_struct(const shim::Value& value, size_t max_string);

  std::span<char> room_;
  size_t used_ = 0;
};

}  // namespace call_logger
