#include "runtime/dispatch/opaque_calls.hpp"

#include <dlfcn.h>

#include <cstring>
#include <map>
#include <span>

#include "arch/frames.hpp"
#include "loader/named_libraries.hpp"
#include "runtime/dispatch/attachment.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/runtime.hpp"
#include "runtime/dispatch/split_calls.hpp"
#include "runtime/redirect/undo.hpp"
#include "runtime/stacks/stacks.hpp"

namespace shim {
namespace {

// The arguments and the result of a call that has none to show.
uint64_t no_values = 0;

// In the thread's memory for a call with a signature. Its arguments follow, and then its result.
struct alignas(16) TypedCall {
  const Passing* passing;
};

size_t padded_to_16(size_t bytes) { return (bytes + 15) / 16 * 16; }

void load_pieces(std::span<const arch::Piece> pieces, void* block, arch::StubCall& call,
                 arch::StubVectors& vectors) {
  for (const arch::Piece& piece : pieces) {
    std::memcpy(static_cast<char*>(block) + piece.offset, place_of(piece, call, vectors),
                piece.bytes);
  }
}

// Only what has changed, as a register also holds how its value was widened.
void store_pieces(std::span<const arch::Piece> pieces, const void* block, bool is_signed_result,
                  std::span<const shim_field> params, arch::StubCall& call,
                  arch::StubVectors& vectors) {
  for (const arch::Piece& piece : pieces) {
    const char* value = static_cast<const char*>(block) + piece.offset;
    void* place = place_of(piece, call, vectors);
    if (std::memcmp(place, value, piece.bytes) == 0) {
      continue;
    }
    if (piece.place == arch::Piece::kInteger) {
      const auto param = std::ranges::find(params, piece.offset, &shim_field::offset);
      const bool is_signed =
          param != params.end() ? param->type->type_class == SHIM_TYPE_SIGNED : is_signed_result;
      std::memset(place, is_signed && value[piece.bytes - 1] < 0 ? -1 : 0, sizeof(uint64_t));
    }
    std::memcpy(place, value, piece.bytes);
  }
}

// Returns whether the call is to be entered. `cell` stays 0 for a tail call.
bool admit_opaque(const uintptr_t& slot, uintptr_t& cell) {
  if (arch::is_in_return_cell(slot)) {
    return true;
  }
  if (const auto place = reinterpret_cast<uintptr_t>(&slot); current.thread->top->token == place) {
    abandon_stack_below(place + 1);  // it was left by a jump that we did not see
  }
  if ((cell = arch::find_return_cell(slot)) == 0) {
    capture::Recorder& recorder = Runtime::get().recorder();
    const HostScope scope;
    const QuietLock lock(recorder.mutex());
    if ((cell = arch::add_return_cell(slot)) == 0) {
      recorder.count_lost(1);
    }
  }
  return cell != 0;
}

// Returns a shim_entry.
uint32_t enter_typed(OpaqueFunction& function, arch::StubCall& call, arch::StubVectors& vectors,
                     uintptr_t place, const void* key) {
  const shim_function& described = *function.binding.function;
  const size_t bytes = padded_to_16(described.args_size) + described.result->byte_size;
  Thread& thread = *current.thread;
  const int error_number = errno;
  set_gate(kGateHeld);
  const CallMemory::Mark mark = thread.memory.mark();
  auto* typed = static_cast<TypedCall*>(thread.memory.allocate(sizeof(TypedCall) + bytes));
  set_gate(kGateOpen);
  errno = error_number;
  if (typed == nullptr) {
    Runtime::get().recorder().count_lost(1);
    return SHIM_ENTRY_PASSED;
  }
  typed->passing = function.passing;
  auto* args = reinterpret_cast<char*>(typed + 1);
  std::memset(args, 0, bytes);
  load_pieces(function.passing->args, args, call, vectors);
  const uint32_t entry =
      enter_at(&function.binding, args, args + padded_to_16(described.args_size), place, key);
  if (entry == SHIM_ENTRY_PASSED) {
    thread.memory.release(mark);
    return entry;
  }
  thread.top->memory_mark = mark;
  thread.top->call.flags |= kHasMemory;
  store_pieces(function.passing->args, args, false, {described.params, described.param_count}, call,
               vectors);
  return entry;
}

// The innermost with its place in that range, or null.
Frame* find_opaque_frame(uintptr_t lowest, uintptr_t highest) {
  Thread* thread = has_own_memory() ? current.thread : nullptr;
  for (Frame* frame = thread != nullptr ? thread->top : nullptr;
       frame != nullptr && frame != &thread->base; frame = frame->outer) {
    if (frame->token >= lowest && frame->token <= highest &&
        (frame->key == opaque_key(frame->token, Arrival::kThroughStub) ||
         frame->key == opaque_key(frame->token, Arrival::kTailCall) ||
         frame->key == opaque_key(frame->token, Arrival::kDiverted))) {
      return frame;
    }
  }
  return nullptr;
}

void exit_opaque_frame(const Frame& frame, arch::StubCall& call, arch::StubVectors& vectors) {
  if (frame.chain->is_plain || frame.call.args == &no_values) {
    exit_at(frame.key, &no_values, &no_values);
    return;
  }
  const Passing& passing = *(static_cast<const TypedCall*>(frame.call.args) - 1)->passing;
  const shim_type& type = *frame.call.function->result;
  void* result = __builtin_alloca(type.byte_size + 1);  // the call's own memory ends with it
  std::memcpy(result, frame.call.result, type.byte_size);
  if ((frame.call.flags & SHIM_CALL_ANSWERED) == 0) {
    load_pieces(passing.result, result, call, vectors);
  }
  exit_at(frame.key, frame.call.args, result);
  store_pieces(passing.result, result, type.type_class == SHIM_TYPE_SIGNED, {}, call, vectors);
}

void exit_opaque(arch::StubCall& call, arch::StubVectors& vectors) {
  const auto place = reinterpret_cast<uintptr_t>(&call.return_address);
  const Frame* last = nullptr;
  for (const Frame* frame = nullptr;
       (frame = find_opaque_frame(place, place)) != nullptr && frame != last; last = frame) {
    const bool is_tail_call = frame->key == opaque_key(place, Arrival::kTailCall);
    exit_opaque_frame(*frame, call, vectors);
    if (!is_tail_call) {
      break;
    }
  }
}

// As `prepare`, it keeps every call off the quick way.
void mark_of_caller_stubs(OpaqueFunction& /*function*/) {}

// The result is yet to come, so a call whose hooks would be shown one is unfinished.
void leave_return_cell(uintptr_t& slot) {
  const auto place = reinterpret_cast<uintptr_t>(&slot);
  const Frame* last = nullptr;
  for (const Frame* frame = nullptr;
       (frame = find_opaque_frame(place, place)) != nullptr && frame != last; last = frame) {
    if (frame->chain->is_plain || frame->call.args == &no_values) {
      exit_at(frame->key, &no_values, &no_values);
    } else {
      abandon_stack_below(place + 1);
    }
  }
  slot = arch::return_address_behind(slot);
}

void enter_opaque(arch::StubCall& call, arch::StubVectors& vectors) {
  auto& function =
      *static_cast<OpaqueFunction*>(arch::stub_room->entries[call.entry_cell].function);
  call.through = 0;
  call.target = function.binding.real;
  const auto prepare = __atomic_load_n(&function.prepare, __ATOMIC_ACQUIRE);
  if (prepare == mark_of_caller_stubs) {
    if (arch::is_in_return_cell(call.return_address)) {
      leave_return_cell(call.return_address);
    }
    return;
  }
  if (!may_dispatch(arch::stack_pointer(), true)) {
    return;
  }
  if (prepare != nullptr) {
    prepare(function);
  }
  const auto* chain = reinterpret_cast<const Chain*>(shim_chain_of(&function.binding));
  uintptr_t cell = 0;
  if (chain == nullptr || !admit_opaque(call.return_address, cell)) {
    return;
  }
  const auto place = reinterpret_cast<uintptr_t>(&call.return_address);
  const void* key = opaque_key(place, cell == 0 ? Arrival::kTailCall : Arrival::kThroughStub);
  const uint32_t entry = function.passing != nullptr && !chain->is_plain
                             ? enter_typed(function, call, vectors, place, key)
                             : enter_at(&function.binding, &no_values, &no_values, place, key);
  if (entry != SHIM_ENTRY_PASSED) {
    call.through = cell;
  }
  if (entry == SHIM_ENTRY_ANSWERED) {
    arch::prepare_answer(call);
    call.target = arch::return_at_once();
  }
}

void unwind_opaque() {
  if (const Frame* frame = find_opaque_frame(arch::stack_pointer(), UINTPTR_MAX)) {
    abandon_stack_below(frame->token + 1);
  }
}

// A stub of an attached process. The program may have kept its address, so it stays.
struct LastingStub {
  void lead_to(OpaqueFunction& function) const {
    __atomic_store_n(&arch::stub_room->entries[cell].function, &function, __ATOMIC_RELEASE);
  }

  shim_any_function address;
  uint32_t cell;
  OpaqueFunction* user;
  OpaqueFunction parked{};
};

// By their symbols.
std::multimap<std::string, LastingStub>* lasting_stubs = nullptr;

shim_any_function make_lasting_stub(OpaqueFunction& function) {
  lasting_stubs =
      lasting_stubs != nullptr ? lasting_stubs : new std::multimap<std::string, LastingStub>();
  for (auto [each, end] = lasting_stubs->equal_range(function.symbol); each != end; ++each) {
    if (LastingStub& old = each->second;
        old.user == nullptr && old.parked.binding.real == function.binding.real) {
      old.user = &function;
      old.lead_to(function);
      return old.address;
    }
  }
  const uint32_t cell = arch::stub_room->entry_count;
  const shim_any_function address = arch::add_entry_cell(&function);
  if (address != nullptr) {
    lasting_stubs->emplace(function.symbol, LastingStub{address, cell, &function});
  }
  return address;
}

}  // namespace

void prepare_opaque_calls() {
  if (arch::stub_room != nullptr) {
    return;
  }
  const HostScope scope;
  void* library = dlopen(stubs_path().c_str(), RTLD_NOW);
  if (library == nullptr) {
    throw Error("{}", dlerror());
  }
  arch::open_stub_room(library, {enter_opaque_quickly, exit_opaque_quickly, enter_opaque,
                                 exit_opaque, unwind_opaque});
  stacks::hide_library(arch::stub_room);
}

shim_any_function make_stub(OpaqueFunction& function) {
  const QuietLock lock(Runtime::get().recorder().mutex());
  return is_attached ? make_lasting_stub(function) : arch::add_entry_cell(&function);
}

void park_stubs() {
  if (lasting_stubs == nullptr) {
    return;
  }
  for (auto& [symbol, stub] : *lasting_stubs) {
    if (stub.user != nullptr) {
      stub.parked.binding.real = stub.user->binding.real;
      stub.parked.symbol = symbol.c_str();
      stub.user = nullptr;
      stub.lead_to(stub.parked);
      note_redirects({{symbol, {stub.address, &stub.parked.binding.real}}}, {});
    }
  }
}

shim_any_function make_caller_stub(OpaqueFunction& function) {
  function.prepare = mark_of_caller_stubs;
  const QuietLock lock(Runtime::get().recorder().mutex());
  return arch::add_entry_cell(&function);
}

void watch_return(shim_binding& binding, uintptr_t& slot) {
  const auto place = reinterpret_cast<uintptr_t>(&slot);
  uintptr_t cell = 0;
  if (shim_chain_of(&binding) != nullptr && may_dispatch(arch::stack_pointer(), true) &&
      admit_opaque(slot, cell) &&
      enter_at(&binding, &no_values, &no_values, place,
               opaque_key(place, cell == 0 ? Arrival::kTailCall : Arrival::kDiverted)) !=
          SHIM_ENTRY_PASSED &&
      cell != 0) {
    slot = arch::return_point_of(cell);
  }
}

}  // namespace shim
