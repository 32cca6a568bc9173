// The records that define functions. With id 0, kFunctionWithTraits gives the traits of a name in
// copied events.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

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

// Functions of one API that have no file, with ids from `b` on. So an adapter's take less than a
// page. The body is the API and a NUL, and then the functions.
constexpr auto kFunctionList = static_cast<DefinitionCode>(0xFFD2);

// Stored as its name and a NUL, a byte with its kind, and its traits in groups of seven bits.
struct ListedFunction {
  std::string_view name;  // not empty
  uint8_t kind = 0;
  uint64_t traits = 0;

  void append_to(std::string& list) const {
    list.append(name).push_back('\0');
    list.push_back(static_cast<char>(kind));
    uint64_t rest = traits;
    for (; rest > 0x7F; rest >>= 7) {
      list.push_back(static_cast<char>(rest | 0x80));
    }
    list.push_back(static_cast<char>(rest));
  }

  // Takes it from the front of `list`. Nothing at the padding, or if it is cut short.
  static std::optional<ListedFunction> take(std::string_view& list) {
    const size_t end = list.find('\0');
    if (end == 0 || end == std::string_view::npos || end + 2 >= list.size()) {
      return std::nullopt;
    }
    ListedFunction function{list.substr(0, end), static_cast<uint8_t>(list[end + 1])};
    list.remove_prefix(end + 2);
    for (unsigned shift = 0; shift < 64 && !list.empty(); shift += 7) {
      const auto byte = static_cast<uint8_t>(list.front());
      list.remove_prefix(1);
      function.traits |= uint64_t{byte & 0x7FU} << shift;
      if (byte <= 0x7F) {
        return function;
      }
    }
    return std::nullopt;
  }
};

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
