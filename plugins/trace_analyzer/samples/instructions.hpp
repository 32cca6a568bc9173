// The machine code of one program or library, decoded on demand.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

namespace trace_analyzer::samples {

struct Instruction {
  enum class Work : uint8_t { kOther, kScalarFloat, kVector, kPause, kCall };

  Work work = Work::kOther;
  uint16_t vector_bits = 0;
  // Where it may go on; neither after a return or a jump to a computed address.
  std::optional<uint64_t> next;
  std::optional<uint64_t> target;
};

class Instructions {
 public:
  // False if Shim was built without Capstone.
  static bool can_decode();

  // Null if the file cannot be read.
  static std::unique_ptr<Instructions> open(const char* path);

  virtual ~Instructions() = default;

  // The address is as the file's symbols count. What is no instruction leads nowhere.
  virtual const Instruction& at(uint64_t address) = 0;
};

}  // namespace trace_analyzer::samples
