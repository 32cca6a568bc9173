// The record kFunctionWithTraits. With id 0, it gives the traits of a name in copied events.
#pragma once

#include <cstdint>
#include <string>

#include "capture/format/format.hpp"
#include "capture/format/module_stamp.hpp"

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

// A file with the program's own functions. It is like kModule, but has ids of its own.
constexpr auto kCodeModule = static_cast<DefinitionCode>(0xFFD1);

// Set in a code word if the process found no symbol there.
constexpr uint64_t kUnnamedCode = uint64_t{1} << (kModuleAddressBits - 1);

// The same for one of those functions. `code` is like a word of a stack, with a kCodeModule.
inline std::string code_identity(const char* api, const char* name, const char* file, uint32_t line,
                                 uint64_t code) {
  return std::string(api) + '\0' + name + '\0' + (file != nullptr ? file : "") + '\0' +
         std::to_string(line) + '\0' + std::to_string(code);
}

}  // namespace shim::capture
