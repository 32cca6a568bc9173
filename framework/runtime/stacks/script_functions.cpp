#include "runtime/stacks/script_functions.hpp"

#include <shim/events.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <shim/support/memory.hpp>
#include <string_view>

#include "capture/format/script_word.hpp"
#include "runtime/recorder/recorder.hpp"

namespace shim::stacks {
namespace {

constexpr int kScriptIdBits = capture::ScriptWord::kFunctionBits;

std::string_view script_text(const char* text, uint32_t bytes) {
  return {text, strnlen(text, std::min<uint32_t>(bytes, SHIM_MAX_TEXT_BYTES))};
}

}  // namespace

// The body of its definition begins at `flags`, and the texts follow.
struct ScriptFunctions::Entry {
  std::atomic<uint32_t> defined_in;
  uint32_t body_bytes;
  uint64_t flags;
};

// An id is the index of its entry. Only the pages in use take memory.
struct ScriptFunctions::Store {
  std::atomic<uint64_t> used;
  std::array<std::atomic<uint64_t>, 1 << 17> slots;  // a hash's high bits, and an id
  std::array<Entry, 1 << 19> entries;
};

ScriptFunctions::Store* ScriptFunctions::store() {
  Store* known = store_.load(std::memory_order_acquire);
  if (known == nullptr) {
    const int error_number = errno;
    auto* made = static_cast<Store*>(map_unlocked(sizeof(Store), MAP_NORESERVE));
    if (made == nullptr || store_.compare_exchange_strong(known, made)) {
      known = made;
    } else {
      munmap(made, sizeof(Store));
    }
    errno = error_number;
  }
  return known;
}

uint32_t ScriptFunctions::add(Store& store, const shim_script_frame& frame) {
  const std::string_view name = script_text(frame.function, frame.function_bytes);
  const std::string_view file = script_text(frame.file, frame.file_bytes);
  const size_t bytes = name.size() + 1 + file.size();
  const size_t count = 2 + bytes / sizeof(Entry);
  const uint64_t id = 1 + store.used.fetch_add(count);
  if (id + count > store.entries.size()) {
    return 0;
  }
  Entry* entry = store.entries.data() + id;
  entry->body_bytes = static_cast<uint32_t>(sizeof entry->flags + bytes);
  entry->flags = frame.flags & SHIM_FRAME_LIBRARY;
  auto* text = reinterpret_cast<char*>(entry + 1);
  file.copy(text + name.copy(text, name.size()) + 1, file.size());
  return static_cast<uint32_t>(id);
}

uint32_t ScriptFunctions::id_of(const shim_script_frame& frame) {
  constexpr uint64_t kMostProbes = 256;
  Store* all = store();
  const std::hash<std::string_view> hash_of;
  const uint64_t hash =
      3 * hash_of({frame.function, frame.function_bytes}) + hash_of({frame.file, frame.file_bytes});
  uint32_t added = 0;
  for (uint64_t probe = 0; all != nullptr && probe < kMostProbes; ++probe) {
    std::atomic<uint64_t>& slot = all->slots[(hash + probe) % all->slots.size()];
    uint64_t known = slot.load(std::memory_order_acquire);
    if (known == 0) {
      added = added != 0 ? added : add(*all, frame);
      if (added == 0 ||
          slot.compare_exchange_strong(known, hash >> kScriptIdBits << kScriptIdBits | added)) {
        return added;
      }
    }
    if (known >> kScriptIdBits == hash >> kScriptIdBits) {
      return static_cast<uint32_t>(known % (1U << kScriptIdBits));
    }
  }
  return added;
}

void ScriptFunctions::define(capture::Recorder& recorder, uint32_t id) {
  using namespace std::string_view_literals;
  const uint32_t number = capture_number_.load(std::memory_order_relaxed);
  Store* all = store_.load(std::memory_order_acquire);
  if (id == 0) {
    if (others_defined_in_.exchange(number) != number) {
      recorder.add_script_function(0, "\0\0\0\0\0\0\0\0(other functions)"sv);
      recorder.warn(
          "a process's stacks have more script functions than can be named; the later ones are "
          "'(other functions)'");
    }
  } else if (all != nullptr && id < all->entries.size()) {
    Entry& entry = all->entries[id];
    if (entry.defined_in.load(std::memory_order_relaxed) != number &&
        recorder.add_script_function(
            id, {reinterpret_cast<const char*>(&entry.flags), entry.body_bytes})) {
      entry.defined_in.store(number, std::memory_order_relaxed);
    }
  }
}

}  // namespace shim::stacks
