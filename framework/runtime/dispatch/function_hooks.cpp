#include "runtime/dispatch/function_hooks.hpp"

#include <unwind.h>

#include "base/function_name.hpp"
#include "runtime/dispatch/plain_calls.hpp"
#include "runtime/dispatch/program_functions.hpp"
#include "runtime/dispatch/split_calls.hpp"
#include "runtime/redirect/redirect.hpp"

// With -finstrument-functions, a call's key is its function's address, and its place is that
// function's stack pointer. So those that were inlined share the place of the one that holds them.

namespace shim {
namespace {

// The rest of the depth is left to the libraries' calls.
constexpr uint32_t kDeepestFunction = 4000;
static_assert(kDeepestFunction < SHIM_MAX_DEPTH);

constinit ProgramFunctions* program_functions = nullptr;
constinit std::atomic<bool> has_told_of_depth = false;

bool is_program_function(const Frame& frame) {
  return frame.key != nullptr && frame.call.function->api == std::string_view(kProgramApi);
}

// A call that gets no frame will exit too, and must not be taken for the innermost that has one.
void note_passed_call(const void* function, uintptr_t place) {
  if (current.thread == nullptr || current.thread->top->key != function ||
      current.gate > kGateOpen) {
    return;
  }
  Frame& top = *current.thread->top;
  if (place == top.token) {
    top.call.flags += kOnePassedInline;
  } else if ((top.call.flags & kHasPassedCall) == 0 || place > top.passed_place) {
    top.passed_place = place;
    top.call.flags |= kHasPassedCall;
  }
}

// For an exit with the innermost frame's key, at or below its place.
bool is_exit_of_passed_call(Frame& top, uintptr_t place, bool is_last_act) {
  if (place == top.token && !is_last_act) {
    const bool is_passed = (top.call.flags & kPassedInlineMask) != 0;
    top.call.flags -= is_passed ? uint32_t{kOnePassedInline} : 0;
    return is_passed;
  }
  if ((top.call.flags & kHasPassedCall) == 0 || (place > top.passed_place && !is_last_act)) {
    return false;
  }
  if (place > top.passed_place || (place == top.passed_place && !is_last_act)) {
    top.call.flags &= ~uint32_t{kHasPassedCall};
  }
  return true;
}

void abandon_from(Thread& thread, const Frame& frame) {
  set_gate(kGateHeld);
  const int error_number = *thread.error_number;
  abandon_frames_above(thread, *frame.outer);
  return_to_program(thread, error_number);
}

// Where an exception has landed, it may have left functions that were inlined there. That shows
// when one of them begins again.
void abandon_if_begun_again(Thread& thread, const void* function, uintptr_t place) {
  for (const Frame* frame = thread.top; frame->token == place && frame->outer->token == place;
       frame = frame->outer) {
    if (frame->key == function && (frame->call.flags & kWasLandedIn) != 0) {
      abandon_from(thread, *frame);
      return;
    }
  }
}

bool has_room_for_function(const Thread& thread) {
  if (thread.top == &thread.base || thread.top->call.depth < depth_limit.last) {
    return true;
  }
  if (!depth_limit.is_chosen) {
    capture::Recorder& recorder = Runtime::get().recorder();
    recorder.count_lost(1);
    if (!has_told_of_depth.exchange(true)) {
      const HostScope scope;
      recorder.warn(FixedText<160>("the program's functions more than ", kDeepestFunction,
                                   " calls deep are lost, and their time is their caller's own"));
    }
  }
  return false;
}

[[gnu::noinline]] void enter_function_slowly(ProgramFunction* known, const void* function,
                                             uintptr_t place) {
  if (program_functions == nullptr || !may_dispatch(place, true)) {
    return;
  }
  known = known != nullptr ? known : program_functions->add(reinterpret_cast<uintptr_t>(function));
  if (known == nullptr || !known->is_wanted) {
    return;
  }
  abandon_if_begun_again(*current.thread, function, place);
  if (shim_chain_of(&known->binding) == nullptr || !has_room_for_function(*current.thread) ||
      enter_at(&known->binding, nullptr, nullptr, place, function) == SHIM_ENTRY_PASSED) {
    note_passed_call(function, place);
  }
}

[[gnu::noinline]] void exit_function_slowly(Thread& thread, const void* function, uintptr_t place,
                                            bool is_last_act) {
  if (current.gate > kGateOpen || !has_own_memory()) {
    return;
  }
  Frame* found = thread.top->key == function ? thread.top : nullptr;
  if (found != nullptr && place <= found->token) {
    found = is_exit_of_passed_call(*found, place, is_last_act) ? nullptr : found;
  } else {
    // Calls within it have been left in a way that we did not see.
    for (Frame* frame = thread.top; frame->token <= place; frame = frame->outer) {
      if (frame->key == function && (frame->token < place) == is_last_act) {
        found = frame;
        break;
      }
    }
  }
  if (found != nullptr) {
    abandon_stack_below(found->token);
    exit_at(function, nullptr, nullptr);
  }
}

void enter_function(const void* function, const void* /*call_site*/) {
  const auto place = reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa());
  ProgramFunction* known = function_index.find(reinterpret_cast<uintptr_t>(function));
  const Thread* thread = current.thread;
  if (!SHIM_UNLIKELY(known == nullptr || thread == nullptr)) {
    const Chain* chain = chain_with_hooks(known->binding);
    const Frame& top = *thread->top;
    if (chain == nullptr
            ? top.key != function
            : chain->is_plain && top.call.flags == 0 && top.call.depth < depth_limit.last &&
                  begin_plain_call(*chain, place, function)) {
      return;
    }
  }
  enter_function_slowly(known, function, place);
}

// A function may jump here as its last act, when its part of the stack is gone.
void exit_function(const void* function, const void* call_site) {
  const auto place = reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa());
  const bool is_last_act = __builtin_return_address(0) == call_site;
  Thread* thread = current.thread;
  if (SHIM_UNLIKELY(thread == nullptr)) {
    return;
  }
  const Frame& top = *thread->top;
  if (top.key != function ? top.token > place
                          : (is_last_act ? top.token < place : top.token == place) &&
                                top.chain->is_plain && end_plain_call()) {
    return;
  }
  exit_function_slowly(*thread, function, place, is_last_act);
}

shim_any_function real_set_landing = nullptr;

// Clang's functions, and those of C, run no exit hook when an exception passes through.
void watch_landing(_Unwind_Context* context, _Unwind_Ptr address) {
  const uintptr_t place = _Unwind_GetCFA(context);
  abandon_stack_below(place);
  if (current.gate == kGateOpen) {
    for (Frame* frame = current.thread->top; frame->token == place && frame->outer->token == place;
         frame = frame->outer) {
      frame->call.flags |= kWasLandedIn;
    }
  }
  reinterpret_cast<decltype(&watch_landing)>(real_set_landing)(context, address);
}

void watch_function(arch::EntryCall& call) {
  if (program_functions == nullptr || !may_dispatch(reinterpret_cast<uintptr_t>(&call), true)) {
    return;
  }
  ProgramFunction* known = function_index.find(call.site);
  known = known != nullptr ? known : program_functions->add(call.site);
  if (known != nullptr && shim_chain_of(&known->binding) != nullptr &&
      has_room_for_function(*current.thread)) {
    arch::change_return_address(call, known->is_realigned, [known](uintptr_t& slot) {
      return watch_return(known->binding, slot), true;
    });
  }
}

Redirects compilers_hooks() {
  static std::array<shim_any_function, 5> unused{};
  return {{"__cyg_profile_func_enter", redirect_to(enter_function, unused[0])},
          {"__cyg_profile_func_exit", redirect_to(exit_function, unused[1])},
          {"mcount", {arch::hook_after_prologue(), &unused[2]}},
          {"_mcount", {arch::hook_after_prologue(), &unused[3]}},
          {"__fentry__", {arch::hook_before_prologue(), &unused[4]}}};
}

}  // namespace

constinit DepthLimit depth_limit{};

bool is_function_hook(std::string_view symbol) {
  return symbol == "__cyg_profile_func_enter" || symbol == "mcount" || symbol == "_mcount" ||
         symbol == "__fentry__";
}

void hook_functions(ProgramFunctions& functions, uint32_t max_depth) {
  program_functions = &functions;
  has_told_of_depth = false;
  depth_limit = {(max_depth != 0 ? max_depth : kDeepestFunction) - 1, max_depth != 0};
  prepare_opaque_calls();
  arch::set_entry_hooks(watch_function_quickly, watch_function);
  const std::vector<LoadedObject> objects = LoadedObject::all();
  for (const LoadedObject& object : objects) {
    if (const std::string_view soname = object.soname(); soname == "libc.so.6") {
      redirect(object, compilers_hooks(), objects);
    } else if (soname == "libgcc_s.so.1") {
      redirect(object, {{"_Unwind_SetIP", redirect_to(watch_landing, real_set_landing)}}, objects);
    }
  }
}

void forget_hooked_functions() { program_functions = nullptr; }

void end_functions_at_exit() {
  Thread* thread = current.thread;
  if (program_functions == nullptr || thread == nullptr || !is_own_process()) {
    return;
  }
  for (const Frame* frame = thread->top; frame != &thread->base; frame = frame->outer) {
    if (is_program_function(*frame)) {
      exit_at(frame->key, nullptr, nullptr);
    }
  }
}

// No function that calls setjmp is inlined.
void abandon_inlined_functions(uintptr_t place) {
  if (program_functions == nullptr || !is_gate_open()) {
    return;
  }
  Thread& thread = *current.thread;
  while (thread.top->token == place && thread.top->outer->token == place &&
         is_program_function(*thread.top)) {
    abandon_from(thread, *thread.top);
  }
}

}  // namespace shim
