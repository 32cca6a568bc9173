// The beginnings of functions that are built with -pg or -fpatchable-function-entry.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "arch/frames.hpp"
#include "arch/stubs.hpp"

namespace shim::arch {

// A function's call of an entry hook, as that has saved it on the stack.
struct EntryCall {
  std::array<uint64_t, 9> integers;
  uintptr_t* frame_pointer;  // null if the function has no frame yet
  uintptr_t site;            // where the hook returns to
  uintptr_t above;
};

// The first must leave all but the general registers alone. If it returns false, the second runs.
// The room for stubs must be open.
void set_entry_hooks(bool (*quickly)(EntryCall&), void (*slowly)(EntryCall&));

// They keep every register. One is for before a function's prologue, as __fentry__ is, and one for
// after it, as mcount is.
Function hook_before_prologue();
Function hook_after_prologue();

// The most code that lies between a function's start and its call of mcount.
constexpr size_t kLongestPrologue = 128;

// Whether that code may copy the return address into a frame that is aligned anew, as GCC's does.
bool may_realign(std::string_view prologue);

// Calls `change(uintptr_t&)` with the word by which the function returns, and returns its result.
template <class Change>
[[gnu::always_inline]] inline bool change_return_address(EntryCall& call, bool is_realigned,
                                                         Change change) {
  uintptr_t* const frame = call.frame_pointer;
  uintptr_t* slot = frame != nullptr ? frame + 1 : &call.above;
  uintptr_t* const copy = slot;
  if (__builtin_expect(is_realigned, 0) && frame != nullptr) {
    for (uintptr_t push = 1; slot == copy && push <= kMostPushedRegisters; ++push) {
      constexpr uintptr_t kLargestAlignment = 4096;
      auto* found = reinterpret_cast<uintptr_t*>(*(frame - push) - sizeof(uintptr_t));
      const uintptr_t distance =
          reinterpret_cast<uintptr_t>(found) - reinterpret_cast<uintptr_t>(frame + 2);
      slot = distance <= kLargestAlignment && *found == *copy ? found : slot;
    }
  }
  const bool result = change(*slot);
  *copy = *slot;
  return result;
}

constexpr size_t kJumpBytes = 5;
constexpr uintptr_t kJumpReach = (uintptr_t{1} << 31) - (1 << 20);

// Of the whole instructions that do nothing at the start of `code`, until they make up `enough`.
size_t bytes_of_nops(std::string_view code, size_t enough = SIZE_MAX);

// Of the instruction that marks the target of an indirect call, if `code` begins with it.
size_t bytes_of_landing_mark(std::string_view code);

// The word at `site`, with a jump at its start.
uint64_t with_jump(uint64_t word, uintptr_t site, uintptr_t target);
// The same with the first bytes of `original` there again.
uint64_t without_jump(uint64_t word, uint64_t original);

// Whether a thread that runs the word sees either all or none of a store to it.
inline bool is_replaced_at_once(uintptr_t site) { return site % 64 + sizeof(uint64_t) <= 64; }

// A function's entry jumps to its thunk, which jumps to the address in its slot. That is at first
// the thunk's own rest, which calls the hub and resumes the function. The hub jumps on by its slot.
constexpr size_t kThunkBytes = 16;
constexpr size_t kThunkRest = 6;

void write_hub(char* hub, const uintptr_t& slot);
void write_thunk(char* thunk, const uintptr_t& slot, const char* hub, uintptr_t resumes_at);

}  // namespace shim::arch
