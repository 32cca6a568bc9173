// How to step from a frame to its caller's, for each address in the code. Lock-free and
// signal-safe.
#pragma once

#include <bit>
#include <span>

#include "runtime/stacks/word_table.hpp"

namespace shim::stacks {

// A frame's base is the caller's stack pointer, so the return address lies just below it.
enum class Step : uint32_t {
  kUnknown,
  kOutermost,  // or described in a way that needs more registers than we follow
  kFromStackPointer,
  kFromFramePointer,
  kRealigned,  // the base is saved among the frame's registers
  kSignal,
  kReturnCell,  // see "arch/opaque_stubs.hpp"
  kNoTable
};

struct FrameRule {
  static constexpr uint32_t kFramePointerKept = 0;
  static constexpr uint32_t kFramePointerLost = 0xFF;

  Step step : 3;
  uint32_t is_ours : 1;
  uint32_t frame_pointer_slot : 8;  // the caller's is this many words below the base
  uint32_t words_to_base : 20;
};

class FrameRules {
 public:
  FrameRule at(uintptr_t address) {
    const uint64_t entry = entry_of(address).load(std::memory_order_relaxed);
    return entry >> 32 == address >> kIndexBits && static_cast<uint32_t>(entry) != 0
               ? std::bit_cast<FrameRule>(static_cast<uint32_t>(entry))
               : learn(address);
  }

  // Marks the library at that address as Shim's. Rules that are known stay as they are.
  void claim(const void* address);

  // For when other code may have taken the place of what was there.
  void forget() { entries_.clear(); }

 private:
  static constexpr int kIndexBits = 15;

  std::atomic<uint64_t>& entry_of(uintptr_t address) {
    return entries_[(address ^ address >> kIndexBits) % entries_.size()];
  }

  FrameRule learn(uintptr_t address);
  std::span<const std::atomic<uintptr_t>> own_addresses() const;

  WordTable<size_t{1} << kIndexBits> entries_{};  // an address's high bits, and its rule
  std::array<std::atomic<uintptr_t>, 256> own_addresses_{};
  std::atomic<size_t> own_address_count_ = 0;
};

}  // namespace shim::stacks
