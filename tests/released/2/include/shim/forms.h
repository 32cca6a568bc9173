/* Calls that hold a text and a count, such as their file and bytes, within their one word. Since
 * ABI 1.1. A *form* gives a code, until the end of its chunk, the meaning of a function with that
 * text. Readers give both as attributes. All is [signal-safe]. */
#ifndef SHIM_FORMS_H
#define SHIM_FORMS_H

#include <shim/writer.h>

/* b: function id | the form's index << 24; body: text id | text key << 32 | count key << 48. */
#define SHIM_RECORD_FORM 0xFF8DU

/* A formed call is `(this + index) | gap << 16 | (duration + 1) << 33 | (count + 1) << 50`. The
 * last two are 0 while it is open, and the last stays 0 if the word holds no count. */
#define SHIM_FIRST_FORM_CODE 0xFF40U
#define SHIM_FORM_COUNT 64U
#define SHIM_FORM_TICK_BITS 17
#define SHIM_FORM_COUNT_BITS 14

#define SHIM_NO_COUNT UINT64_MAX

typedef struct shim_form {
  uint32_t function_id;
  uint32_t text_id;  /* or 0 for no text */
  uint16_t text_key; /* name ids, which must be the same in all of a function's forms */
  uint16_t count_key;
} shim_form;

/* The forms that one writer has lately defined. It begins as zeros. */
typedef struct shim_forms {
  struct {
    uint64_t meaning;
    uint64_t position; /* of its record */
  } known[SHIM_FORM_COUNT];
} shim_forms;

static inline bool shim_is_formed(uint64_t word) {
  return (uint16_t)(word - SHIM_FIRST_FORM_CODE) < SHIM_FORM_COUNT;
}

static inline bool shim_knows_form(const shim_writer* writer, const shim_forms* forms,
                                   uint32_t index, uint64_t meaning) {
  return !SHIM_UNLIKELY(forms->known[index].meaning != meaning) &&
         !SHIM_UNLIKELY(forms->known[index].position < writer->first);
}

/* For a form that is not at `index`. It may have the place beside it too, and takes that if it is
 * the older of two that are in use. */
SHIM_RARELY uint32_t shim_define_form(shim_writer* writer, shim_forms* forms, uint32_t index,
                                      uint64_t meaning, uint32_t keys) {
  if (shim_knows_form(writer, forms, index ^ 1, meaning)) {
    return index ^ 1;
  }
  const uint64_t own = forms->known[index].position;
  index ^= own >= writer->first && forms->known[index ^ 1].position < own ? 1U : 0U;
  const uint64_t position = writer->next;
  const uint64_t body = meaning >> 32 | (uint64_t)keys << 32;
  forms->known[index].position = 0; /* in case a signal handler jumps out of this */
  __atomic_signal_fence(__ATOMIC_RELEASE);
  forms->known[index].meaning = meaning;
  shim_append(writer, SHIM_RECORD_FORM, (uint32_t)meaning | index << 24, &body, sizeof body);
  __atomic_signal_fence(__ATOMIC_RELEASE);
  forms->known[index].position = position;
  return index;
}

/* The code of a form, which is defined if need be. The chunk must have SHIM_CALL_ROOM. */
static inline uint32_t shim_form_code(shim_writer* writer, shim_forms* forms, shim_form form) {
  const uint64_t meaning = form.function_id | (uint64_t)form.text_id << 32;
  uint32_t index = (form.function_id * 13 + form.text_id) % SHIM_FORM_COUNT;
  if (SHIM_UNLIKELY(!shim_knows_form(writer, forms, index, meaning))) {
    index = shim_define_form(writer, forms, index, meaning,
                             form.text_key | (uint32_t)form.count_key << 16);
  }
  return SHIM_FIRST_FORM_CODE + index;
}

/* As shim_write_call_begin, at `now`. Returns false, and does nothing, if the chunk lacks room or
 * the gap is too long. The call must then be written with attributes. */
static inline bool shim_write_formed_call_begin(shim_writer* writer, shim_forms* forms,
                                                shim_form form, shim_slot* slot, uint64_t now) {
  const uint64_t gap = now - writer->last_ticks;
  if (SHIM_UNLIKELY(writer->next + SHIM_CALL_ROOM > writer->end || gap >> SHIM_FORM_TICK_BITS)) {
    return false;
  }
  shim_append_call(writer, shim_form_code(writer, forms, form), slot, now, gap);
  return true;
}

/* Whether the call in `slot` is formed, and its word can still be changed. */
static inline bool shim_is_formed_call(const shim_writer* writer, const shim_slot* slot) {
  return slot->words[0] >= writer->first && shim_is_formed(*shim_word_at(writer, slot->words[0]));
}

/* Ends such a call at `now`, with a count or SHIM_NO_COUNT. Returns false, and does nothing, if
 * either does not fit its word. */
static inline bool shim_complete_formed_call(shim_writer* writer, const shim_slot* slot,
                                             uint64_t now, uint64_t count) {
  const uint64_t duration = now - slot->words[1];
  if (SHIM_UNLIKELY(duration >= (1U << SHIM_FORM_TICK_BITS) - 1 ||
                    (count + 1) >> SHIM_FORM_COUNT_BITS)) {
    return false;
  }
  *shim_word_at(writer, slot->words[0]) |=
      (duration + 1) << (16 + SHIM_FORM_TICK_BITS) | (count + 1) << (64 - SHIM_FORM_COUNT_BITS);
  return true;
}

/* As shim_write_call_end, for a call that may be formed. Its count must follow as an attribute. */
static inline bool shim_write_formed_call_end(shim_writer* writer, const shim_slot* slot,
                                              uint64_t now, uint32_t flags) {
  if (!shim_is_formed_call(writer, slot)) {
    return shim_write_call_end(writer, slot, now, flags);
  }
  return ((flags & SHIM_END_UNFINISHED) == 0 &&
          ((flags & SHIM_END_WITH_ATTRIBUTES) == 0 ||
           shim_is_latest_call(writer, slot->words[0])) &&
          shim_complete_formed_call(writer, slot, now, SHIM_NO_COUNT)) ||
         shim_write_end_record(writer, slot->words[0], now, flags);
}

#endif
