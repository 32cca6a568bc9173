#include "runtime/stacks/stacks.hpp"

#include "capture/format/script_word.hpp"
#include "runtime/stacks/module_ids.hpp"
#include "runtime/stacks/script_functions.hpp"
#include "runtime/stacks/unwind.hpp"

namespace shim::stacks {
namespace {

// Zeroed statics, so that they cost a process which records no stack nothing.
constinit FrameRules known_rules;
constinit ModuleIds module_ids;
constinit std::atomic<bool> is_in_use = false;
constinit std::atomic<uint64_t> unloads_seen = 0;
constinit std::atomic<uint64_t> changes_seen = 0;

void note_use() {
  if (!is_in_use.load(std::memory_order_relaxed)) {
    is_in_use = true;
  }
  if (const uint64_t changes = modules::change_count();
      changes != changes_seen.load(std::memory_order_relaxed)) [[unlikely]] {
    known_rules.forget();
    changes_seen = changes;
  }
}

}  // namespace

uint32_t unwind(const void* signal_context, std::span<uintptr_t> addresses) {
  note_use();
  return unwind(known_rules, static_cast<const ucontext_t*>(signal_context), addresses);
}

uint32_t unwind(const shim_sleeper& sleeper, std::span<uintptr_t> addresses) {
  note_use();
  return unwind(known_rules, sleeper, addresses);
}

bool meets_signal_frame(uintptr_t limit) {
  note_use();
  return meets_signal_frame(known_rules, limit);
}

void write(capture::Recorder& recorder, shim_writer& writer, std::span<const uintptr_t> addresses) {
  note_use();
  const auto count =
      static_cast<uint32_t>(std::min<size_t>(addresses.size(), SHIM_MAX_STACK_FRAMES));
  if (count == 0 || !shim_reserve(&writer, 1 + count, 0)) {
    return;
  }
  std::array<uint64_t, SHIM_MAX_STACK_FRAMES> words;
  modules::ModuleFinder finder(modules::ModuleFinder::Use::kNaming);
  for (uint32_t index = 0; index < count; ++index) {
    words[index] = addresses[index];
    if (capture::ScriptWord::is(words[index])) {
      script_functions.define(recorder, capture::ScriptWord::of(words[index]).function_id);
    } else {
      words[index] = module_ids.locate(recorder, finder, addresses[index]);
    }
  }
  shim_append(&writer, SHIM_RECORD_STACK, 0, words.data(), count * sizeof(uint64_t));
}

void hide_library(const void* address) {
  known_rules.claim(address);
  if (is_in_use) {
    known_rules.forget();
  }
}

void notice_library(uint64_t unloads) {
  const bool follows_unloading = unloads_seen != unloads;
  modules::notice_change(follows_unloading);
  if (follows_unloading && is_in_use) {
    changes_seen = modules::change_count();
    known_rules.forget();
    module_ids.forget();
  }
  unloads_seen =
      unloads;  // last, so that a library that another thread loads meanwhile does it too
}

void begin_capture() {
  script_functions.begin_capture();
  if (is_in_use) {
    module_ids.forget();
  }
}

}  // namespace shim::stacks
