#include "runtime/modules/unwind_tables.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "arch/frames.hpp"
#include "runtime/modules/dwarf_cursor.hpp"

namespace shim::modules {
namespace {

// What functions share: a CIE.
struct CommonEntry {
  uint64_t code_factor = 0;
  uint64_t data_factor = 0;
  uint64_t return_register = 0;
  uint8_t encoding = kWord;
  bool has_extra_data = false;
  DwarfCursor instructions;
};

// An FDE.
struct FunctionEntry {
  CommonEntry common;
  uintptr_t start = 0;
  DwarfCursor instructions;
};

// Each entry begins with its length.
DwarfCursor take_entry(DwarfCursor& entries) {
  const auto bytes = entries.fixed<uint32_t>();
  return entries.take(bytes == UINT32_MAX ? entries.fixed<uint64_t>() : bytes);
}

// Each letter stands for a piece of the data.
bool read_extra_data(DwarfCursor letters, DwarfCursor data, CommonEntry& common) {
  for (uint8_t letter = letters.byte(); letter != 0; letter = letters.byte()) {
    if (letter == 'R') {
      common.encoding = data.byte();
    } else if (letter == 'P') {
      data.number(data.byte());
    } else if (letter == 'L') {
      data.byte();
    } else if (letter != 'S') {
      break;
    }
  }
  return !data.has_failed();
}

bool read_common_entry(const Module& module, uintptr_t address, CommonEntry& common) {
  DwarfCursor entries(module.bytes_from(address));
  DwarfCursor entry = take_entry(entries);
  const auto id = entry.fixed<uint32_t>();
  const uint8_t version = entry.byte();
  const uint8_t first_letter = entry.byte();
  const DwarfCursor letters = entry;
  common.has_extra_data = first_letter == 'z';
  if (id != 0 || (version != 1 && version != 3) || (first_letter != 0 && first_letter != 'z')) {
    return false;
  }
  while (common.has_extra_data && entry.byte() != 0) {
  }
  common.code_factor = entry.leb();
  common.data_factor = entry.leb(true);
  common.return_register = version == 1 ? entry.byte() : entry.leb();
  if (common.has_extra_data && !read_extra_data(letters, entry.take(entry.leb()), common)) {
    return false;
  }
  common.instructions = entry;
  return !entry.has_failed();
}

// Takes the next entry, and returns it if it is of the function at that address.
std::optional<FunctionEntry> take_function(const Module& module, DwarfCursor& entries,
                                           uintptr_t address) {
  DwarfCursor entry = take_entry(entries);
  if (entry.bytes_left() == 0) {
    entries.fail();  // an empty one ends the section
  }
  FunctionEntry function;
  const uintptr_t origin = entry.address();
  const auto distance = entry.fixed<uint32_t>();
  if (distance == 0 || !read_common_entry(module, origin - distance, function.common)) {
    return std::nullopt;
  }
  function.start = entry.pointer(function.common.encoding);
  const uint64_t bytes = entry.number(function.common.encoding);
  if (function.common.has_extra_data) {
    entry.take(entry.leb());
  }
  function.instructions = entry;
  return !entry.has_failed() && address >= function.start && address - function.start < bytes
             ? std::optional(function)
             : std::nullopt;
}

// The rows are sorted, and each has two offsets from the index: a function's and its entry's.
uintptr_t search_rows(DwarfCursor rows, uint64_t count, uintptr_t index, uintptr_t address) {
  constexpr uint64_t kRowBytes = 2 * sizeof(int32_t);
  uintptr_t entry = 0;
  for (count = std::min(count, rows.bytes_left() / kRowBytes); count > 0;) {
    const uint64_t half = count / 2;
    DwarfCursor middle = rows;
    middle.take(half * kRowBytes);
    if (index + middle.number(kSigned4) <= address) {
      entry = index + middle.number(kSigned4);
      rows = middle;
      count -= half + 1;
    } else {
      count = half;
    }
  }
  return entry;
}

std::optional<FunctionEntry> find_function(const Module& module, uintptr_t address) {
  const auto segment =
      std::ranges::find(module.segments, uint32_t{PT_GNU_EH_FRAME}, &Elf64_Phdr::p_type);
  if (segment == module.segments.end()) {
    return std::nullopt;
  }
  const uintptr_t index = module.bias + segment->p_vaddr;
  DwarfCursor header(module.bytes_from(index));
  const uint8_t version = header.byte();
  const uint8_t section_encoding = header.byte();
  const uint8_t count_encoding = header.byte();
  const uint8_t row_encoding = header.byte();
  const uintptr_t section = header.pointer(section_encoding);
  if (version != 1 || header.has_failed()) {
    return std::nullopt;
  }
  if (count_encoding != kOmitted && row_encoding == (kFromIndex | kSigned4)) {
    const uint64_t count = header.number(count_encoding);
    DwarfCursor entries(module.bytes_from(search_rows(header, count, index, address)));
    return take_function(module, entries, address);
  }
  // A linker leaves the rows out if it does not understand every entry.
  std::optional<FunctionEntry> function;
  for (DwarfCursor entries(module.bytes_from(section)); !function && !entries.has_failed();) {
    function = take_function(module, entries, address);
  }
  return function;
}

// DW_CFA_*. The last three have an operand in their low six bits.
enum class Instruction : uint8_t {
  kNothing = 0x00,
  kSetLocation = 0x01,
  kAdvance1 = 0x02,
  kAdvance2 = 0x03,
  kAdvance4 = 0x04,
  kOffsetExtended = 0x05,
  kRestoreExtended = 0x06,
  kUndefined = 0x07,
  kSameValue = 0x08,
  kInRegister = 0x09,
  kRememberState = 0x0A,
  kRestoreState = 0x0B,
  kBase = 0x0C,
  kBaseRegister = 0x0D,
  kBaseOffset = 0x0E,
  kBaseExpression = 0x0F,
  kExpression = 0x10,
  kSignedOffset = 0x11,
  kSignedBase = 0x12,
  kSignedBaseOffset = 0x13,
  kValueOffset = 0x14,
  kSignedValueOffset = 0x15,
  kValueExpression = 0x16,
  kArgumentBytes = 0x2E,
  kNegativeOffset = 0x2F,
  kAdvance = 0x40,
  kOffset = 0x80,
  kRestore = 0xC0
};

// Follows a function's instructions up to an address.
class RowMaker {
 public:
  RowMaker(const FunctionEntry& function, uintptr_t address)
      : common_(function.common), location_(function.start), address_(address) {}

  bool run(DwarfCursor instructions) {
    for (in_ = instructions; in_.bytes_left() != 0 && location_ <= address_;) {
      const uint8_t code = in_.byte();
      follow(static_cast<Instruction>(code < 0x40 ? code : code & 0xC0), code & 0x3FU);
    }
    initial_ = row_;
    return !in_.has_failed();
  }

  const UnwindRow& row() const { return row_; }

 private:
  using How = Saved::How;

  // What does not fit is as far from any real frame as can be.
  static int32_t narrowed(uint64_t number) {
    return static_cast<int32_t>(
        std::clamp<int64_t>(static_cast<int64_t>(number), INT32_MIN, INT32_MAX));
  }

  Saved at_offset(uint64_t factored) const {
    return {How::kAtOffset, narrowed(factored * common_.data_factor)};
  }

  void save(uint64_t number, Saved saved) {
    if (number == arch::kFramePointerRegister) {
      row_.frame_pointer = saved;
    } else if (number == common_.return_register) {
      row_.return_address = saved;
    }
  }

  void restore(uint64_t number) {
    save(number,
         number == arch::kFramePointerRegister ? initial_.frame_pointer : initial_.return_address);
  }

  void read_base_register() {
    row_.base_register = static_cast<uint32_t>(narrowed(in_.leb()));
    row_.has_base_expression = false;
  }

  void follow(Instruction instruction, uint64_t operand) {
    switch (instruction) {
      case Instruction::kNothing:
        break;
      case Instruction::kArgumentBytes:
        in_.leb();
        break;
      case Instruction::kSetLocation:
        location_ = in_.pointer(common_.encoding);
        break;
      case Instruction::kAdvance:
        location_ += operand * common_.code_factor;
        break;
      case Instruction::kAdvance1:
        location_ += in_.byte() * common_.code_factor;
        break;
      case Instruction::kAdvance2:
        location_ += in_.number(kUnsigned2) * common_.code_factor;
        break;
      case Instruction::kAdvance4:
        location_ += in_.number(kUnsigned4) * common_.code_factor;
        break;
      case Instruction::kOffset:
        save(operand, at_offset(in_.leb()));
        break;
      case Instruction::kRestore:
        restore(operand);
        break;
      case Instruction::kRememberState:
        depth_ < remembered_.size() ? void(remembered_[depth_++] = row_) : in_.fail();
        break;
      case Instruction::kRestoreState:
        depth_ > 0 ? void(row_ = remembered_[--depth_]) : in_.fail();
        break;
      case Instruction::kBase:
        read_base_register();
        [[fallthrough]];
      case Instruction::kBaseOffset:
        row_.base_offset = narrowed(in_.leb());
        break;
      case Instruction::kSignedBase:
        read_base_register();
        [[fallthrough]];
      case Instruction::kSignedBaseOffset:
        row_.base_offset = narrowed(in_.leb(true) * common_.data_factor);
        break;
      case Instruction::kBaseRegister:
        read_base_register();
        break;
      case Instruction::kBaseExpression:
        in_.take(in_.leb());
        row_.has_base_expression = true;
        break;
      default:
        follow_for_register(instruction, in_.leb());
    }
  }

  void follow_for_register(Instruction instruction, uint64_t number) {
    switch (instruction) {
      case Instruction::kOffsetExtended:
      case Instruction::kSignedOffset:
        save(number, at_offset(in_.leb(instruction == Instruction::kSignedOffset)));
        break;
      case Instruction::kNegativeOffset:
        save(number, at_offset(-in_.leb()));
        break;
      case Instruction::kRestoreExtended:
        restore(number);
        break;
      case Instruction::kSameValue:
        save(number, {});
        break;
      case Instruction::kInRegister:
      case Instruction::kValueOffset:
      case Instruction::kSignedValueOffset:
        in_.leb();
        [[fallthrough]];
      case Instruction::kUndefined:
        save(number, {How::kOtherwise});
        break;
      case Instruction::kExpression:
      case Instruction::kValueExpression:
        in_.take(in_.leb());
        save(number, {How::kOtherwise});
        break;
      default:
        in_.fail();
    }
  }

  const CommonEntry& common_;
  uintptr_t location_;
  uintptr_t address_;
  DwarfCursor in_;
  UnwindRow row_;
  UnwindRow initial_;
  std::array<UnwindRow, 8> remembered_;  // compilers need one
  size_t depth_ = 0;
};

}  // namespace

std::optional<UnwindRow> unwind_row_at(const Module& module, uintptr_t address) {
  const std::optional<FunctionEntry> function = find_function(module, address);
  if (!function) {
    return std::nullopt;
  }
  RowMaker maker(*function, address);
  return maker.run(function->common.instructions) && maker.run(function->instructions)
             ? std::optional(maker.row())
             : std::nullopt;
}

uintptr_t start_of_function(const Module& module, uintptr_t address) {
  const std::optional<FunctionEntry> function = find_function(module, address);
  return function ? function->start : 0;
}

}  // namespace shim::modules
