// What a function's code tells of its frame, for when the frame pointer's value is not known. Each
// function reads code with `byte_at(address)`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace shim::arch {

// A saved frame pointer lies at a multiple of this, and the return address just above it.
constexpr uintptr_t kFrameAlignment = 16;

template <class ReadByte>
uintptr_t displacement_at(uintptr_t address, ReadByte byte_at) {
  uint32_t bits = 0;
  for (uintptr_t index = 4; index-- > 0;) {
    bits = bits << 8 | byte_at(address + index);
  }
  return static_cast<uintptr_t>(int64_t{static_cast<int32_t>(bits)});
}

// What the first `sub $N, %rsp` of a function takes, or 0.
template <class ReadByte>
uintptr_t bytes_of_locals(uintptr_t start, uintptr_t end, ReadByte byte_at) {
  constexpr uintptr_t kLongestPrologue = 40;
  for (uintptr_t at = start; at < std::min(end, start + kLongestPrologue); ++at) {
    if (byte_at(at) == 0x48 && byte_at(at + 2) == 0xEC) {
      if (byte_at(at + 1) == 0x83) {
        return byte_at(at + 3) & 0x7FU;
      }
      if (byte_at(at + 1) == 0x81) {
        return displacement_at(at + 3, byte_at) & INT32_MAX;
      }
    }
  }
  return 0;
}

// Where the call that ends at this address leads. 0 if the code does not tell, as with a register
// or a PLT stub, and nothing if no call ends there.
template <class ReadByte>
std::optional<uintptr_t> target_of_call_before(uintptr_t end, ReadByte byte_at) {
  if (byte_at(end - 5) == 0xE8) {
    const uintptr_t target = end + displacement_at(end - 4, byte_at);
    uintptr_t jump = target + (byte_at(target) == 0xF3 ? 4 : 0);  // endbr64
    jump += byte_at(jump) == 0xF2 ? 1U : 0U;
    return byte_at(jump) == 0xFF && byte_at(jump + 1) == 0x25 ? 0 : target;
  }
  for (const uintptr_t length : {2U, 3U, 4U, 6U, 7U}) {
    if (byte_at(end - length) == 0xFF && (byte_at(end - length + 1) & 0x38) == 0x10) {
      return 0;
    }
  }
  return std::nullopt;
}

}  // namespace shim::arch
