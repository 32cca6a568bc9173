// Hooks that keep the books, and so must run between the program's stop and start too.
#pragma once

#include <shim/host.hpp>

#include "library.hpp"

namespace device_trace::opencl {

namespace api = shim::opencl;

template <class Function, class Enter, class Exit>
void always_around(shim::Host& host, Enter enter, Exit exit) {
  const shim_hooks hooks = host.hooks<shim::Call<Function>>(std::move(enter), std::move(exit));
  host.for_each_function(
      {Function::shim_api, Function::shim_name},
      [hooks](const shim_function&, uint32_t) { return hooks; }, SHIM_RUN_WHILE_STOPPED);
}

template <class Function, class Enter>
void always_on_enter(shim::Host& host, Enter enter) {
  always_around<Function>(host, std::move(enter), shim::NoHook{});
}

// Only for calls that the driver has carried out.
template <class Function, class Exit>
void always_on_success(shim::Host& host, Exit exit) {
  always_around<Function>(host, shim::NoHook{}, [exit](const shim::Call<Function>& call) {
    if (call.result() == CL_SUCCESS && !call.answered()) {
      exit(call.args());
    }
  });
}

}  // namespace device_trace::opencl
