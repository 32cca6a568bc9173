// Compiled to use only general registers, so that the entry hooks need save no others.
#include "runtime/dispatch/function_hooks.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/program_functions.hpp"

namespace shim {

bool watch_function_quickly(arch::EntryCall& call) {
  ProgramFunction* known = function_index.find(call.site);
  if (current.gate == kGateHeld || (known != nullptr && !known->is_wanted)) {
    return true;
  }
  const Thread* thread = current.thread;
  if (known == nullptr || thread == nullptr) {
    return false;
  }
  if (thread->top->call.depth >= depth_limit.last && thread->top != &thread->base) {
    return depth_limit.is_chosen;
  }
  return arch::change_return_address(call, known->is_realigned, [known](uintptr_t& slot) {
    return watch_return_quickly(known->binding, slot);
  });
}

}  // namespace shim
