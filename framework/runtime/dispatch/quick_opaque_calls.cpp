// Compiled to use only general registers, so that the stubs need save no others.
#include "runtime/dispatch/opaque_calls.hpp"
#include "runtime/dispatch/plain_calls.hpp"

namespace shim {
namespace {

// `cell` stays 0 if the call needs no return cell.
SHIM_HOT bool begin_quickly(const shim_binding& binding, const uintptr_t& slot, Arrival arrival,
                            uintptr_t& cell) {
  const Chain* chain = chain_with_hooks(binding);
  if (chain == nullptr || current.gate == kGateHeld) {
    return true;
  }
  const auto place = reinterpret_cast<uintptr_t>(&slot);
  if (SHIM_UNLIKELY(!chain->is_plain || !is_gate_open())) {
    return false;
  }
  const bool is_tail_call = arch::is_in_return_cell(slot);
  if (!is_tail_call) {
    cell = arch::find_return_cell(slot);
    if (SHIM_UNLIKELY(cell == 0 || current.thread->top->token == place)) {
      return false;
    }
  }
  return begin_plain_call(*chain, place,
                          opaque_key(place, is_tail_call ? Arrival::kTailCall : arrival)) !=
         nullptr;
}

}  // namespace

bool enter_opaque_quickly(arch::StubCall& call) {
  const auto& function =
      *static_cast<const OpaqueFunction*>(arch::stub_room->entries[call.entry_cell].function);
  uintptr_t cell = 0;
  if (SHIM_UNLIKELY(
          __atomic_load_n(&function.prepare, __ATOMIC_ACQUIRE) != nullptr ||
          !begin_quickly(function.binding, call.return_address, Arrival::kThroughStub, cell))) {
    return false;
  }
  call.through = cell;
  call.target = function.binding.real;
  return true;
}

arch::QuickExit exit_opaque_quickly(arch::StubCall& call) {
  const auto place = reinterpret_cast<uintptr_t>(&call.return_address);
  while (!end_plain_call(opaque_key(place, Arrival::kThroughStub))) {
    if (end_plain_call(opaque_key(place, Arrival::kDiverted))) {
      return arch::QuickExit::kDiverted;
    }
    if (!end_plain_call(opaque_key(place, Arrival::kTailCall))) {
      return arch::QuickExit::kNotDone;
    }
  }
  return arch::QuickExit::kCalled;
}

bool watch_return_quickly(shim_binding& binding, uintptr_t& slot) {
  uintptr_t cell = 0;
  const bool is_done = begin_quickly(binding, slot, Arrival::kDiverted, cell);
  if (is_done && cell != 0) {
    slot = arch::return_point_of(cell);
  }
  return is_done;
}

}  // namespace shim
