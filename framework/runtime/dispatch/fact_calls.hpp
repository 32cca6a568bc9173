// The work of plain hooks for a function that has facts; see <shim/plain.h>. Each half stands where
// its hook would run, and returns false, having written nothing, if that hook must run after all.
#pragma once

#include <shim/plain.h>

#include "runtime/dispatch/plain_calls.hpp"

namespace shim {

[[gnu::noinline]] inline void begin_with_attribute(shim_writer* writer, shim_form form,
                                                   shim_slot* slot) {
  if (shim_write_call_begin(writer, form.function_id, slot) && form.text_id != 0) {
    shim_write_text_id(writer, form.text_key, form.text_id);
  }
}

[[gnu::noinline]] inline void end_with_attribute(shim_writer* writer, const shim_slot* slot,
                                                 uint64_t now, uint32_t key, int64_t count) {
  if (shim_write_formed_call_end(writer, slot, now, SHIM_END_WITH_ATTRIBUTES)) {
    shim_write_number(writer, key, count);
  }
}

// For a function whose facts are all quiet, and one with a descriptor or a count.
template <bool IsFormed>
struct FactCalls {
  SHIM_HOT static bool enter(Frame& frame, const Chain& chain) {
    const shim_plain_function& facts = *chain.facts;
    uint32_t text_id = 0;
    if (IsFormed && facts.descriptor != nullptr) {
      const int64_t descriptor = facts.descriptor(&frame.call);
      if (SHIM_UNLIKELY(descriptor >= facts.descriptor_count)) {
        return false;
      }
      text_id =
          descriptor < 0 ? 0 : __atomic_load_n(&facts.texts[descriptor], __ATOMIC_RELAXED) - 1;
    }
    shim_writer* writer = plain_writer(frame, chain);
    if (SHIM_UNLIKELY(text_id >= UINT32_MAX - 1 || writer->next + SHIM_CALL_ROOM > writer->end)) {
      return false;
    }
    if constexpr (IsFormed) {
      auto* forms = reinterpret_cast<shim_forms*>(frame.call.thread_memory + facts.forms_offset);
      const shim_form form{chain.function_id, text_id, facts.text_key, facts.count_key};
      if (SHIM_UNLIKELY(!shim_write_formed_call_begin(writer, forms, form, frame.slots(),
                                                      shim_read_counter()))) {
        begin_with_attribute(writer, form, frame.slots());
      }
    } else {
      shim_write_call_begin(writer, chain.function_id, frame.slots());
    }
    return true;
  }

  SHIM_HOT static bool exit(Frame& frame, const Chain& chain) {
    const uint64_t now = shim_read_counter();
    const shim_plain_function& facts = *chain.facts;
    if (SHIM_UNLIKELY(frame.call.flags != 0 || !is_quiet(facts, frame.call))) {
      return false;
    }
    const bool has_count = IsFormed && facts.count != nullptr;
    const int64_t count = has_count ? facts.count(&frame.call) : 0;
    shim_writer* writer = plain_writer(frame, chain);
    const shim_slot* slot = frame.slots();
    if (SHIM_UNLIKELY(slot->words[0] < writer->first)) {
      return false;
    }
    if (!has_count) {
      (IsFormed ? shim_write_formed_call_end : shim_write_call_end)(writer, slot, now, 0);
    } else if (SHIM_UNLIKELY(
                   count < 0 || !shim_is_formed_call(writer, slot) ||
                   !shim_complete_formed_call(writer, slot, now, static_cast<uint64_t>(count)))) {
      end_with_attribute(writer, slot, now, facts.count_key, count);
    }
    return true;
  }

  SHIM_HOT static bool is_quiet(const shim_plain_function& facts, const shim_call& call) {
#pragma GCC unroll 4
    for (const shim_fact_reader read : facts.quiet) {
      if (read == nullptr || SHIM_UNLIKELY(read(&call) != 0)) {
        return read == nullptr;
      }
    }
    return true;
  }
};

}  // namespace shim
