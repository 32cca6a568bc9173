// Reads a module's .eh_frame_hdr and .eh_frame. It takes no lock and no heap, and whatever the
// tables say, it reads nothing outside the module's segments.
#pragma once

#include <optional>

#include "runtime/modules/module.hpp"

namespace shim::modules {

// Where a register's value in the caller is.
struct Saved {
  enum class How : uint8_t { kUnchanged, kAtOffset, kOtherwise };

  bool operator==(const Saved&) const = default;

  How how = How::kUnchanged;
  int32_t offset = 0;  // from the frame's base
};

// What the tables say at one address. The base is what DWARF calls the CFA.
struct UnwindRow {
  bool operator==(const UnwindRow&) const = default;

  bool has_base_expression = false;  // in place of the register and the offset
  uint32_t base_register = 0;
  int32_t base_offset = 0;
  Saved frame_pointer;
  Saved return_address;
};

// Nothing if the tables do not cover the address, or are damaged.
std::optional<UnwindRow> unwind_row_at(const Module& module, uintptr_t address);

// 0 likewise.
uintptr_t start_of_function(const Module& module, uintptr_t address);

}  // namespace shim::modules
