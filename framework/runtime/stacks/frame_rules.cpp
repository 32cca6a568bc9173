#include "runtime/stacks/frame_rules.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "arch/frames.hpp"
#include "arch/opaque_stubs.hpp"

namespace shim::stacks {

// What libgcc makes of the unwind tables at one address. The layout is a frozen part of its ABI.
struct FrameState {
  void* unused_base;
  void* unused_handler_data;
  long base_offset;
  long argument_bytes;
  std::array<long, arch::kUnwoundRegisters> offsets;
  uint16_t base_register;
  uint16_t return_address_register;
  std::array<char, arch::kUnwoundRegisters> how_saved;
};

// libgcc's __frame_state_for and _Unwind_Find_FDE; see CMakeLists.txt.
extern "C" FrameState* shim_frame_state_for(uintptr_t address, FrameState* state);
extern "C" const void* shim_find_unwind_entry(uintptr_t address, std::array<void*, 3>* bases);

namespace {

constexpr char kNotSaved = 0;
constexpr char kSavedAtOffset = 1;
constexpr long kSlotBytes = sizeof(uintptr_t);
constexpr uint32_t kMostWords = (1U << 20) - 1;

FrameRule rule_of(Step step, uint64_t words_to_base = 0, uint32_t frame_pointer_slot = 0) {
  return FrameRule{step, 0, frame_pointer_slot & FrameRule::kFramePointerLost,
                   static_cast<uint32_t>(words_to_base) & kMostWords};
}

// libgcc gives up where the base is an expression. Toolchains make three kinds of these.
FrameRule rule_for_expression(uintptr_t address) {
  if (arch::returns_from_signal(address)) {
    return rule_of(Step::kSignal);
  }
  const uintptr_t words = arch::words_in_plt_stub(address);
  return words != 0 ? rule_of(Step::kFromStackPointer, words) : rule_of(Step::kRealigned);
}

uint32_t frame_pointer_slot(const FrameState& state) {
  if (state.how_saved[arch::kFramePointerRegister] == kNotSaved) {
    return FrameRule::kFramePointerKept;
  }
  const long slot = -state.offsets[arch::kFramePointerRegister] / kSlotBytes;
  return state.how_saved[arch::kFramePointerRegister] == kSavedAtOffset && slot > 0 &&
                 slot < FrameRule::kFramePointerLost
             ? static_cast<uint32_t>(slot)
             : FrameRule::kFramePointerLost;
}

FrameRule rule_from_tables(uintptr_t address) {
  if (arch::is_in_return_cell(address)) {
    return rule_of(Step::kReturnCell);
  }
  if (std::array<void*, 3> bases{}; shim_find_unwind_entry(address, &bases) == nullptr) {
    return rule_of(Step::kNoTable);
  }
  FrameState state{};
  if (shim_frame_state_for(address, &state) == nullptr) {
    return rule_for_expression(address);
  }
  const auto words = static_cast<uint64_t>(state.base_offset / kSlotBytes);
  if (state.how_saved[arch::kReturnAddressRegister] != kSavedAtOffset ||
      state.offsets[arch::kReturnAddressRegister] != -kSlotBytes || words > kMostWords ||
      (state.base_register != arch::kStackPointerRegister &&
       state.base_register != arch::kFramePointerRegister)) {
    return rule_of(Step::kOutermost);
  }
  return rule_of(state.base_register == arch::kStackPointerRegister ? Step::kFromStackPointer
                                                                    : Step::kFromFramePointer,
                 words, frame_pointer_slot(state));
}

const void* library_at(uintptr_t address) {
  dl_find_object found;
  return _dl_find_object(reinterpret_cast<void*>(address), &found) == 0 ? found.dlfo_link_map
                                                                        : nullptr;
}

}  // namespace

uintptr_t start_of_function(uintptr_t address) {
  std::array<void*, 3> bases{};
  return library_at(address) != nullptr && shim_find_unwind_entry(address, &bases) != nullptr
             ? reinterpret_cast<uintptr_t>(bases[2])
             : 0;
}

FrameRule FrameRules::learn(uintptr_t address) {
  const void* library = library_at(address);
  if (library == nullptr) {
    return rule_of(Step::kNoTable);  // not kept, as a library may come there
  }
  FrameRule rule = rule_from_tables(address);
  rule.is_ours = is_ours(library) ? 1 : 0;
  entry_of(address).store(address >> kIndexBits << 32 | std::bit_cast<uint32_t>(rule),
                          std::memory_order_relaxed);
  return rule;
}

bool FrameRules::is_ours(const void* library) const {
  return std::find(own_libraries_.begin(), own_libraries_.end(), library) != own_libraries_.end();
}

void FrameRules::claim(const void* address) {
  const void* library = library_at(reinterpret_cast<uintptr_t>(address));
  if (library != nullptr && !is_ours(library)) {
    own_libraries_[own_library_count_++ % own_libraries_.size()] = library;
  }
}

}  // namespace shim::stacks
