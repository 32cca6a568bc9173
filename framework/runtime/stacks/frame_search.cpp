#include "runtime/stacks/frame_search.hpp"

#include "arch/prologues.hpp"
#include "runtime/modules/module_table.hpp"
#include "runtime/modules/unwind_tables.hpp"

namespace shim::stacks {

uintptr_t search_frame_pointer(StackMemory& memory, const arch::Frame& frame) {
  constexpr uintptr_t kWord = sizeof(uintptr_t);
  constexpr uintptr_t kFarthest = 1 << 16;
  const auto byte_at = [&memory](uintptr_t address) {
    return static_cast<uint8_t>(memory.word_at(address - address % kWord) >> address % kWord * 8);
  };
  modules::ModuleFinder finder;
  const auto start_of_function = [&finder](uintptr_t address) {
    const modules::Module* module = finder.at(address);
    return module != nullptr ? modules::start_of_function(*module, address) : 0;
  };
  // The locals are passed over, since they may still hold what earlier calls left there.
  const uintptr_t start = start_of_function(frame.address);
  const uintptr_t lowest =
      frame.stack_pointer + (start != 0 ? arch::bytes_of_locals(start, frame.address, byte_at) : 0);
  for (uintptr_t slot = lowest + lowest % arch::kFrameAlignment; slot - lowest < kFarthest;
       slot += arch::kFrameAlignment) {
    const uintptr_t back = memory.word_at(slot + kWord);
    const bool may_be_code = back != 0 && (start_of_function(back - 1) != 0 ||
                                           memory.word_at(slot) - slot - 1 < kFarthest);
    const auto target = may_be_code ? arch::target_of_call_before(back, byte_at) : std::nullopt;
    // Where the frame should end, the function that was called may have jumped to this one.
    if (target &&
        (*target == 0 || *target == start || slot - lowest <= arch::kMostPushedRegisters * kWord)) {
      return slot;
    }
  }
  return 0;
}

}  // namespace shim::stacks
