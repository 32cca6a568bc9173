// The machine code of one program or library, decoded on demand.
#pragma once

#include <cstdint>
#include <memory>
#include <shim/support/instruction.hpp>

namespace trace_analyzer::samples {

using shim::Instruction;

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
