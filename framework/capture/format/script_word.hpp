// A word of a stack record that stands for a line of a script's function.
#pragma once

#include "capture/format/format.hpp"

namespace shim::capture {

// b: its id; body: a word with its shim_frame_flag, name, NUL, file.
constexpr auto kScriptFunction = static_cast<DefinitionCode>(0xFFD3);

// It has module 0, and a bit that no address has.
struct ScriptWord {
  static constexpr int kLineBits = 24;
  static constexpr int kFunctionBits = 23;
  static constexpr uint64_t kMark = uint64_t{1} << (kLineBits + kFunctionBits);

  static bool is(uint64_t word) { return word / kMark == 1; }

  static ScriptWord of(uint64_t word) {
    return {static_cast<uint32_t>(word % kMark >> kLineBits),
            static_cast<uint32_t>(word % (1U << kLineBits))};
  }

  // A line that does not fit is unknown.
  uint64_t word() const {
    return kMark | uint64_t{function_id} << kLineBits | (line >> kLineBits == 0 ? line : 0);
  }

  uint32_t function_id;
  uint32_t line;
};

}  // namespace shim::capture
