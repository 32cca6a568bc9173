#include "runtime/session/source_host.hpp"

#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/split_calls.hpp"
#include "runtime/session/session.hpp"

namespace shim {
namespace {

uint32_t open_adapter(const char* api) {
  if (!session->adapters.open(api)) {
    return SHIM_API_OFF;
  }
  session->runtime.note_hook_use();
  return contains(session->plan.general["apis"].strings(), api) ? SHIM_API_NAMED
                                                                : SHIM_API_BY_DEFAULT;
}

constexpr shim_source_host kSourceHost{
    .size = sizeof(shim_source_host),
    .add_function = add_reported,
    .enter = enter_callback,
    .exit = exit_callback,
    .wrap_table =
        [](const char* api, const shim_table_entry* entries, uint64_t count) {
          session->adapters.wrap_table(api, {entries, count});
          session->runtime.note_hook_use();
        },
    .set_recording = [](bool recording) { session->runtime.set_recording(recording); },
    .annotation = [](const char* name,
                     bool is_counter) { return &session->annotations.binding(name, is_counter); },
    .set_rank = [](int32_t rank,
                   uint32_t count) { session->runtime.recorder().set_rank(rank, count); },
    .settle_message =
        [](uint64_t provisional_id, uint64_t id) {
          session->runtime.recorder().settle_message(provisional_id, id);
        },
    .open_adapter = open_adapter,
    .named = [](const shim_function* model,
                const char* name) { return &session->named_functions.binding(*model, name); },
    .now = [] { return shim_read_clock(session->runtime.recorder().clock()); },
    .name_thread =
        [](uint32_t thread_id, const char* name) {
          const HostScope scope;
          session->runtime.recorder().define(capture::kThreadName, thread_id,
                                             {name, strnlen(name, SHIM_MAX_TEXT_BYTES)});
        },
    .warn =
        [](const char* message) {
          const HostScope scope;
          session->runtime.warn(message);
        },
    .guard_enter = hold_gate,
    .guard_leave = release_gate,
    .enter_at = enter_at,
    .exit_at = exit_at,
    .abandon_below = abandon_stack_below,
    .find_extension = [](const char* name) { return session->runtime.find_extension(name); }};

}  // namespace

const shim_source_host& source_host() { return kSourceHost; }

}  // namespace shim
