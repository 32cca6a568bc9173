// Code that runs before and after a function of any signature.
//
// An entry cell stands for one function. It calls that from a return cell, which stands for one
// return address and never changes. So a call in progress needs no memory and no register: it may
// be left in any way, or go on in another thread or process. Calls and returns stay paired.
#pragma once

#include <unwind.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "arch/stubs.hpp"

namespace shim::arch {

// A call as its stub has saved it on the stack. The registers are loaded from here again.
struct StubCall {
  // Those of the arguments in their order, then the result's, then the rest that a call may change.
  std::array<uint64_t, 9> integers;
  // At entry, to be set: a return cell from which to call `target`, or 0 to jump there.
  uintptr_t through;
  union {
    uint32_t entry_cell;
    Function target;
  };
  uintptr_t return_address;  // in its own place, below the arguments on the stack
};

// The low 16 bytes of the vector registers that may hold arguments.
using StubVectors = std::array<std::array<char, 16>, 8>;

// How the call had come by its return cell: the cell called it, or replaced its return address.
enum class QuickExit : uint8_t { kNotDone, kCalled, kDiverted };

struct StubHooks {
  // They must leave all but the general registers alone. If one is not done, its fellow runs.
  bool (*enter_quickly)(StubCall&);
  QuickExit (*exit_quickly)(StubCall&);
  void (*enter)(StubCall&, StubVectors&);
  void (*exit)(StubCall&, StubVectors&);
  // An exception or a cancellation is leaving the innermost call that came from a return cell.
  void (*unwind)();
};

constexpr uint32_t kCellCount = 1U << 18;
constexpr size_t kCellBytes = 16;

struct StubRoom {
  struct EntryData {
    void* function;
    uintptr_t unused;
  };
  struct ReturnData {
    uintptr_t return_address;
    uintptr_t unwinds_to;  // an address within this entry; see stub_room/room.cpp
  };
  using Code = std::array<std::array<char, kCellBytes>, kCellCount>;

  Code entry_cells;
  Code return_cells;
  std::array<EntryData, kCellCount> entries;
  std::array<ReturnData, kCellCount> returns;
  std::array<uint32_t, size_t{2} * kCellCount> returns_by_address;  // a hash table; 0 is no cell
  alignas(4096) _Unwind_Personality_Fn personality;
  Function entry;
  Function exit;
  uint32_t entry_count;
  uint32_t return_count;
};

// Null until it is opened.
extern StubRoom* stub_room __attribute__((visibility("hidden")));

// `library` is libshim_stubs.so, from dlopen.
void open_stub_room(void* library, const StubHooks& hooks);

// These two return null or 0 if the room is full, or the kernel allows no new code. They are
// signal-safe, and the caller keeps threads apart.
Function add_entry_cell(void* function);
uintptr_t add_return_cell(uintptr_t return_address);

// What it was made for, or null if there is no entry cell at the address.
void* function_of_entry_cell(const void* address);

// A target that does nothing.
Function return_at_once();

// `cell` becomes what the bucket has, which is 0 if the address has no cell yet.
[[gnu::always_inline]] inline uint32_t& bucket_of_return(StubRoom& room, uintptr_t return_address,
                                                         uint32_t& cell) {
  // Neighbours stay neighbours, so that few pages are touched.
  size_t index = (return_address >> 2) + (return_address >> 21) * 0x9E3779B1;
  const auto bucket = [&]() -> uint32_t& {
    return room.returns_by_address[index % room.returns_by_address.size()];
  };
  cell = __atomic_load_n(&bucket(), __ATOMIC_ACQUIRE);
  while (__builtin_expect(room.returns[cell].return_address != return_address, 0) && cell != 0) {
    ++index;
    cell = __atomic_load_n(&bucket(), __ATOMIC_ACQUIRE);
  }
  return bucket();
}

// 0 if it has none yet.
[[gnu::always_inline]] inline uintptr_t find_return_cell(uintptr_t return_address) {
  StubRoom& room = *stub_room;
  uint32_t cell = 0;
  bucket_of_return(room, return_address, cell);
  return __builtin_expect(cell != 0, 1) ? reinterpret_cast<uintptr_t>(&room.return_cells[cell]) : 0;
}

[[gnu::always_inline]] inline bool is_in_return_cell(uintptr_t address) {
  return stub_room != nullptr &&
         address - reinterpret_cast<uintptr_t>(&stub_room->return_cells) < sizeof(StubRoom::Code);
}

// For any address within the cell.
[[gnu::always_inline]] inline uintptr_t return_address_behind(uintptr_t address) {
  const size_t offset = address - reinterpret_cast<uintptr_t>(&stub_room->return_cells);
  return stub_room->returns[offset / kCellBytes].return_address;
}

// What the cell has put on the stack when it has come to that address.
constexpr uintptr_t bytes_pushed_in_cell(uintptr_t address) {
  return address % kCellBytes >= 10 ? sizeof(uintptr_t) : 0;
}

// Where a function that the cell has called returns to.
constexpr uintptr_t return_point_of(uintptr_t cell) { return cell + 4; }

}  // namespace shim::arch
