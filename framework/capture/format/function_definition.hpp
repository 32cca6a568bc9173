// The record kFunctionWithTraits. With id 0, it gives the traits of a name in copied events.
#pragma once

#include <cstdint>
#include <string>

namespace shim::capture {

inline uint32_t function_label(uint32_t id, uint32_t kind) {
  return (id & 0xFFFF) | (kind & 0xFF) << 16 | id >> 16 << 24;
}

// What tells a function from every other. In the record it follows a word with the traits.
inline std::string function_identity(const char* api, const char* name, const char* file,
                                     uint32_t line) {
  std::string text = std::string(api) + '\0' + name;
  if (file != nullptr && *file != '\0') {
    text += '\0' + std::string(file) + '\0' + std::to_string(line);
  }
  return text;
}

}  // namespace shim::capture
