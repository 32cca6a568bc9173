// Compiled to use only general registers, so that the stubs and the entry hooks need save no
// others.
#include "runtime/dispatch/function_hooks.hpp"
#include "runtime/dispatch/plain_calls.hpp"
#include "runtime/dispatch/program_functions.hpp"

namespace shim {
namespace {

[[gnu::noinline]] bool begin_tail_call(const Chain& chain, uintptr_t place) {
  return static_cast<bool>(begin_plain_call(chain, place, opaque_key(place, Arrival::kTailCall)));
}

// False if the slow way must decide. `cell` stays 0 if the call needs no return cell.
SHIM_HOT bool begin_quickly(const shim_binding& binding, const uintptr_t& slot, Arrival arrival,
                            uintptr_t& cell) {
  const auto* chain = reinterpret_cast<const Chain*>(shim_chain_of(&binding));
  if (SHIM_UNLIKELY(chain == nullptr || !chain->is_plain || current.gate != kGateOpen)) {
    return chain_with_hooks(binding) == nullptr || current.gate == kGateHeld;
  }
  const auto place = reinterpret_cast<uintptr_t>(&slot);
  // A call that is open there has made this one as its tail call, or was left unnoticed.
  if (SHIM_UNLIKELY(current.thread->top->token == place)) {
    return arch::is_in_return_cell(slot) && begin_tail_call(*chain, place);
  }
  cell = arch::find_return_cell(slot);
  return !SHIM_UNLIKELY(cell == 0) && begin_plain_call(*chain, place, opaque_key(place, arrival));
}

SHIM_HOT bool watch_return_quickly(const shim_binding& binding, uintptr_t& slot) {
  uintptr_t cell = 0;
  const bool is_done = begin_quickly(binding, slot, Arrival::kDiverted, cell);
  if (!SHIM_UNLIKELY(!is_done || cell == 0)) {
    slot = arch::return_point_of(cell);
  }
  return is_done;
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
  for (;;) {
    const Thread* thread = current.thread;
    if (SHIM_UNLIKELY(thread == nullptr)) {
      return arch::QuickExit::kNotDone;
    }
    const Frame& top = *thread->top;
    const auto arrival = static_cast<Arrival>(reinterpret_cast<uintptr_t>(top.key) - place);
    if (SHIM_UNLIKELY(arrival < Arrival::kThroughStub || arrival > Arrival::kDiverted ||
                      !top.chain->is_plain || !end_plain_call())) {
      return arch::QuickExit::kNotDone;
    }
    if (!SHIM_UNLIKELY(arrival == Arrival::kTailCall)) {
      return arrival == Arrival::kDiverted ? arch::QuickExit::kDiverted : arch::QuickExit::kCalled;
    }
  }
}

bool watch_function_quickly(arch::EntryCall& call) {
  const ProgramFunction* known = function_index.find(call.site);
  const Thread* thread = current.thread;
  if (SHIM_UNLIKELY(known == nullptr || !known->is_wanted || thread == nullptr)) {
    return current.gate == kGateHeld || (known != nullptr && !known->is_wanted);
  }
  if (SHIM_UNLIKELY(thread->top->call.depth >= depth_limit.last) && thread->top != &thread->base) {
    return depth_limit.is_chosen || current.gate == kGateHeld;
  }
  return arch::change_return_address(call, known->is_realigned, [known](uintptr_t& slot) {
    return watch_return_quickly(known->binding, slot);
  });
}

}  // namespace shim
