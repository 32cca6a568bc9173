#include "runtime/stacks/frame_rules.hpp"

#include <algorithm>

#include "arch/frames.hpp"
#include "arch/opaque_stubs.hpp"
#include "runtime/modules/module_table.hpp"
#include "runtime/modules/unwind_tables.hpp"

namespace shim::stacks {
namespace {

using modules::Module;
using modules::Saved;

constexpr long kSlotBytes = sizeof(uintptr_t);
constexpr uint32_t kMostWords = (1U << 20) - 1;

FrameRule rule_of(Step step, uint64_t words_to_base = 0, uint32_t frame_pointer_slot = 0) {
  return FrameRule{step, 0, frame_pointer_slot & FrameRule::kFramePointerLost,
                   static_cast<uint32_t>(words_to_base) & kMostWords};
}

// Toolchains make three kinds of expression for the base, and the code tells which it is.
FrameRule rule_for_expression(const Module& module, uintptr_t address) {
  if (arch::returns_from_signal(module.bytes_from(address + 1))) {
    return rule_of(Step::kSignal);
  }
  const uintptr_t offset = address % arch::kPltStubBytes;
  const uintptr_t words = arch::words_in_plt_stub(module.bytes_from(address - offset), offset);
  return words != 0 ? rule_of(Step::kFromStackPointer, words) : rule_of(Step::kRealigned);
}

uint32_t frame_pointer_slot(Saved saved) {
  if (saved.how == Saved::How::kUnchanged) {
    return FrameRule::kFramePointerKept;
  }
  const long slot = saved.offset / -kSlotBytes;
  return saved.how == Saved::How::kAtOffset && slot > 0 && slot < FrameRule::kFramePointerLost
             ? static_cast<uint32_t>(slot)
             : FrameRule::kFramePointerLost;
}

FrameRule rule_from_tables(const Module& module, uintptr_t address) {
  if (arch::is_in_return_cell(address)) {
    return rule_of(Step::kReturnCell);
  }
  const std::optional<modules::UnwindRow> row = modules::unwind_row_at(module, address);
  if (!row) {
    return rule_of(Step::kNoTable);
  }
  if (row->has_base_expression) {
    return rule_for_expression(module, address);
  }
  const auto words = static_cast<uint64_t>(row->base_offset / kSlotBytes);
  if (row->return_address != Saved{Saved::How::kAtOffset, -kSlotBytes} || words > kMostWords ||
      (row->base_register != arch::kStackPointerRegister &&
       row->base_register != arch::kFramePointerRegister)) {
    return rule_of(Step::kOutermost);
  }
  return rule_of(row->base_register == arch::kStackPointerRegister ? Step::kFromStackPointer
                                                                   : Step::kFromFramePointer,
                 words, frame_pointer_slot(row->frame_pointer));
}

}  // namespace

FrameRule FrameRules::learn(uintptr_t address) {
  modules::ModuleFinder finder;
  const modules::Region& region = finder.region_at(address);
  FrameRule rule = rule_of(Step::kNoTable);
  if (region.is_module()) {
    rule = rule_from_tables(region.module, address);
    const auto is_in_it = [&region](uintptr_t own) { return region.module.contains(own); };
    rule.is_ours = std::ranges::any_of(own_addresses(), is_in_it) ? 1 : 0;
  }
  if (region.kind != modules::Region::Kind::kUnsure) {
    entry_of(address).store(address >> kIndexBits << 32 | std::bit_cast<uint32_t>(rule),
                            std::memory_order_relaxed);
  }
  return rule;
}

std::span<const std::atomic<uintptr_t>> FrameRules::own_addresses() const {
  return {own_addresses_.data(), std::min(own_address_count_.load(), own_addresses_.size())};
}

void FrameRules::claim(const void* address) {
  const auto own = reinterpret_cast<uintptr_t>(address);
  if (std::ranges::none_of(own_addresses(), [own](uintptr_t known) { return known == own; })) {
    own_addresses_[own_address_count_++ % own_addresses_.size()] = own;
  }
}

}  // namespace shim::stacks
