// What a machine instruction does, on any processor. <shim/arch/decoder.hpp> makes these.
#pragma once

#include <cstdint>
#include <optional>

namespace shim {

struct Instruction {
  enum class Work : uint8_t { kOther, kScalarFloat, kVector, kPause, kCall, kClock };

  Work work = Work::kOther;
  uint16_t vector_bits = 0;
  // Where it may go on; neither after a return or a jump to a computed address.
  std::optional<uint64_t> next;
  std::optional<uint64_t> target;
};

}  // namespace shim
