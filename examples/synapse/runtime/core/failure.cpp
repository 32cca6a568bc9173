#include "core/failure.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "core/settings.hpp"

namespace synapse {

std::string format_values(fmt::string_view text, fmt::format_args values) {
  return fmt::vformat(text, values);
}

void copy_text(const std::string& text, char* buffer, uint64_t capacity) {
  require(capacity > text.size(), "the buffer has {} bytes and needs {}", capacity,
          text.size() + 1);
  memcpy(&given(buffer, "the buffer"), text.c_str(), text.size() + 1);
}

synStatus status_of(const std::exception& error) {
  if (const auto* failure = dynamic_cast<const Failure*>(&error)) {
    return failure->status;
  }
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? synOutOfHostMemory : synFail;
}

synStatus report(const char* function, const std::exception& error) {
  if (log_setting.value != 0) {
    fprintf(stderr, "synapse: %s: %s\n", function, error.what());
  }
  return status_of(error);
}

}  // namespace synapse
