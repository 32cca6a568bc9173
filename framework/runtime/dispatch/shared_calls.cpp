#include "runtime/dispatch/shared_calls.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/invoke.hpp"

namespace shim {
namespace {

bool takes_va_list(const shim_function& function) {
  return std::ranges::any_of(
      std::span(function.params, function.param_count),
      [](const shim_field& param) { return (param.flags & SHIM_FIELD_VA_LIST) != 0; });
}

// A variadic function is passed on as another, as printf is as vprintf, and execl as execv.
bool is_passed_on_as(const shim_function& open, const shim_function& front) {
  return &open == &front ||
         (open.api == front.api &&
          ((open.alias_of != nullptr && std::strcmp(open.alias_of, front.name) == 0) ||
           (takes_va_list(open) && takes_va_list(front))));
}

// Not so if the adapter in front has let it go by, as posix does with an anonymous mmap.
bool is_open_in_front(const SharedCalls& shared) {
  const Thread* thread = current.thread;
  return thread != nullptr && thread->top != &thread->base &&
         std::ranges::any_of(shared.fronts, [thread](const shim_function* front) {
           return is_passed_on_as(*thread->top->call.function, *front);
         });
}

}  // namespace

void invoke_shared(const shim_chain* start, void* args, void* result) {
  const Chain* chain = reinterpret_cast<const Chain*>(start);
  if (is_open_in_front(*chain->shared)) {
    chain = chain->shared->rest;
  }
  invoker_for(*chain).invoke(&chain->start, args, result);
}

}  // namespace shim
