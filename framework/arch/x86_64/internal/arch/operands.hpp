// Finds the addresses that code names, without decoding it. So some are found that it does not.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace shim::arch {

// Of an operand that is relative to the instruction, and whose form is at that place; or 0.
inline uintptr_t relative_operand(std::string_view code, size_t form) {
  int32_t distance = 0;
  const size_t end = form + 1 + sizeof distance;
  if (end > code.size() || (code[form] & 0xC7) != 5) {
    return 0;
  }
  std::memcpy(&distance, &code[form + 1], sizeof distance);
  return reinterpret_cast<uintptr_t>(code.data()) + end + static_cast<uintptr_t>(distance);
}

// Those that it puts into a register.
template <class Visit>
void for_each_taken_address(std::string_view code, Visit visit) {
  for (size_t at = 0; (at = code.find('\x8D', at)) != std::string_view::npos;) {
    if (const uintptr_t address = relative_operand(code, ++at)) {
      visit(address);
    }
  }
}

// Those that it reads for anything but to call or jump.
template <class Visit>
void for_each_read_address(std::string_view code, Visit visit) {
  for (size_t at = 1; at < code.size(); ++at) {
    if (const uintptr_t address = relative_operand(code, at);
        address != 0 && (code[at - 1] != '\xFF' || (code[at] != '\x15' && code[at] != '\x25'))) {
      visit(address);
    }
  }
}

}  // namespace shim::arch
