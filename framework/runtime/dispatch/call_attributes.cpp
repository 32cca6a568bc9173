#include "runtime/dispatch/call_attributes.hpp"

#include <array>
#include <atomic>
#include <cstring>
#include <span>

#include "runtime/dispatch/runtime.hpp"

namespace shim {
namespace {

struct HeldAttribute {
  uint32_t depth;  // of its call
  uint32_t key_id;
  uint32_t text_start;
  uint32_t text_end;  // past the NUL; for a number, the same as the start
  int64_t number;
};

// The attributes of a thread's open calls, outermost first.
struct HeldAttributes {
  uint32_t count;
  uint32_t writer_count;
  std::array<shim_writer*, 16> writers;  // that have recorded the innermost call's end
  std::array<HeldAttribute, 256> items;
  std::array<char, 8 * size_t{SHIM_MAX_TEXT_BYTES}> texts;
};

constexpr uint32_t kNoKeys = UINT32_MAX;
std::atomic<uint32_t> held_offset = kNoKeys;  // in a thread's memory, once a plugin has a key
std::atomic<bool> has_told_of_overflow = false;

// No hook tells of a call's end, so what ended calls have left is dropped at the next use.
HeldAttributes* held_for(shim_call& call) {
  const uint32_t offset = held_offset;
  if (offset == kNoKeys || call.thread_memory == nullptr) {
    return nullptr;
  }
  auto& held = *reinterpret_cast<HeldAttributes*>(call.thread_memory + offset);
  const bool is_first_use = (call.flags & kHasTouchedAttributes) == 0;
  while (held.count != 0 &&
         held.items[held.count - 1].depth >= call.depth + (is_first_use ? 0 : 1)) {
    --held.count;
  }
  if ((call.flags & kIsAttached) == 0) {
    held.writer_count = 0;
  }
  call.flags |= kHasTouchedAttributes;
  return &held;
}

void write_attribute(shim_writer* writer, uint32_t key_id, const char* text, int64_t number) {
  if (text != nullptr) {
    shim_write_text(writer, key_id, text);
  } else {
    shim_write_number(writer, key_id, number);
  }
}

void add_attribute(shim_call& call, uint32_t key_id, const char* text, int64_t number) {
  HeldAttributes* held = held_for(call);
  if (held == nullptr) {
    return;
  }
  for (shim_writer* writer : std::span(held->writers).first(held->writer_count)) {
    write_attribute(writer, key_id, text, number);
  }
  // A recorder further out may yet ask for it.
  const uint32_t start = held->count != 0 ? held->items[held->count - 1].text_end : 0;
  const size_t bytes = text != nullptr ? strnlen(text, SHIM_MAX_TEXT_BYTES) + 1 : 0;
  if (held->count == held->items.size() || bytes > held->texts.size() - start) {
    if (!has_told_of_overflow.exchange(true)) {
      Runtime::get().recorder().warn(
          "some calls lack attributes: a thread's open calls can have 256, with 32 KiB of text");
    }
    return;
  }
  if (text != nullptr) {
    std::memcpy(&held->texts[start], text, bytes - 1);
    held->texts[start + bytes - 1] = '\0';
  }
  held->items[held->count] = {call.depth, key_id, start, static_cast<uint32_t>(start + bytes),
                              number};
  std::atomic_signal_fence(std::memory_order_release);
  ++held->count;
}

void attach_attributes(const shim_host* /*host*/, shim_call* call, shim_writer* writer) {
  HeldAttributes* held = held_for(*call);
  if (held == nullptr) {
    return;
  }
  for (const HeldAttribute& item : std::span(held->items).first(held->count)) {
    if (item.depth == call->depth) {
      write_attribute(writer, item.key_id,
                      item.text_end != item.text_start ? &held->texts[item.text_start] : nullptr,
                      item.number);
    }
  }
  call->flags |= kIsAttached;
  if (held->writer_count < held->writers.size()) {
    held->writers[held->writer_count++] = writer;
  }
}

uint32_t add_attribute_key(const shim_host* host, const char* name) {
  Instance& instance = Instance::of(host);
  if (!instance.may_set_up("key")) {
    return 0;
  }
  if (name == nullptr || *name == '\0') {
    instance.fail("an attribute's key needs a name");
    return 0;
  }
  if (held_offset == kNoKeys) {
    const uint32_t offset = Runtime::get().add_thread_state(
        instance, {sizeof(shim_thread_state), sizeof(HeldAttributes), nullptr, nullptr, nullptr});
    held_offset = instance.has_failed() ? kNoKeys : offset;
  }
  return Runtime::get().name_id(name);
}

}  // namespace

uint32_t count_attributes(shim_call& call) {
  const HeldAttributes* held = held_for(call);
  return held != nullptr ? held->count : 0;
}

void rewind_attributes(shim_call& call, uint32_t count) {
  call.flags &= ~kIsAttached;
  if (HeldAttributes* held = held_for(call)) {
    held->count = count;
  }
}

const shim_attributes* offer_call_attributes() {
  static constexpr shim_attributes kTable{
      .size = sizeof(shim_attributes),
      .key = add_attribute_key,
      .add_text =
          [](const shim_host*, shim_call* call, uint32_t key_id, const char* text) {
            if (text != nullptr) {
              add_attribute(*call, key_id, text, 0);
            }
          },
      .add_number = [](const shim_host*, shim_call* call, uint32_t key_id,
                       int64_t number) { add_attribute(*call, key_id, nullptr, number); },
      .are_used = [](const shim_host*) { return held_offset != kNoKeys; },
      .attach = attach_attributes};
  held_offset = kNoKeys;
  return &kTable;
}

}  // namespace shim
