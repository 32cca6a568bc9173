// Calls of functions that have no wrapper, since no header declares them. Any signature is safe.
#pragma once

#include <shim/source.h>

#include <vector>

#include "arch/passing.hpp"

namespace shim {

// For a function whose signature is known all the same.
struct Passing {
  std::vector<arch::Piece> args;
  std::vector<arch::Piece> result;
};

// It must last as long as the process, or well past park_stubs.
struct OpaqueFunction {
  // Its stub calls `binding.real` with the stack and all registers as the caller left them, between
  // the hooks of `binding.chain`. So `real` may also be the rest of a function whose first
  // instruction jumps to the stub. Add the binding to the runtime as usual.
  shim_binding binding{};
  const Passing* passing = nullptr;
  // Unless it is null, a call runs this first, which is to add the binding and then clear this.
  void (*prepare)(OpaqueFunction&) = nullptr;
  const char* symbol = nullptr;  // if its stub stands in a symbol table
  bool is_indirect = false;      // `real` is what an IFUNC has chosen
};

// Before any of the rest. It loads a library, so hold no lock. Throws an Error.
void prepare_opaque_calls();

// The function's stub. Null if there is no more room, or the kernel allows no new code.
shim_any_function make_stub(OpaqueFunction& function);

// When Shim leaves a process, before undo_redirects. Each stub only passes its calls on, until a
// later attach makes one for the same `symbol` and `binding.real`.
void park_stubs();

// The stub of a function that looks at who calls it, and has no chain. After a tail call it would
// see a return cell, so the calls that wait there end first, and it gets the true return address.
// It is never parked, so `function` must last as long as the process.
shim_any_function make_caller_stub(OpaqueFunction& function);

// For a function that has begun to run, and has its return address in `slot`: enters the call, and
// makes its return run the exit hooks. This costs a mispredicted return, which a stub does not.
void watch_return(shim_binding& binding, uintptr_t& slot);

// The rest is for quick_opaque_calls.cpp. A call's place is that of its return address. One that
// another has made as its tail call has the same, and ends with it.
enum class Arrival : uintptr_t { kThroughStub = 2, kTailCall, kDiverted };

[[gnu::always_inline]] inline const void* opaque_key(uintptr_t place, Arrival arrival) {
  return reinterpret_cast<const void*>(place + static_cast<uintptr_t>(arrival));
}

bool enter_opaque_quickly(arch::StubCall& call);
arch::QuickExit exit_opaque_quickly(arch::StubCall& call);

}  // namespace shim
