// Reading the formed calls of <shim/forms.h>.
#pragma once

#include <shim/forms.h>

#include "capture/format/ring_format.hpp"

namespace shim::capture {

inline uint64_t formed_gap(uint64_t word) { return word >> 16 & ((1U << SHIM_FORM_TICK_BITS) - 1); }

// One more than its duration, or 0 if it is open.
inline uint64_t formed_length(uint64_t word) { return formed_gap(word >> SHIM_FORM_TICK_BITS); }

// SHIM_NO_COUNT if the word holds none.
inline uint64_t formed_count(uint64_t word) { return (word >> (64 - SHIM_FORM_COUNT_BITS)) - 1; }

// The same gap and duration, as any other call's word has them.
inline uint64_t unformed(uint64_t word) {
  return SHIM_MAX_FUNCTION_ID | formed_gap(word) << 16 |
         formed_length(word) << (16 + SHIM_CALL_TICK_BITS);
}

// Those of one chunk so far. One that has no record is of the function 0.
class Forms {
 public:
  void clear() { forms_ = {}; }

  // Takes the `b` and the body of a SHIM_RECORD_FORM.
  void define(uint32_t b, uint64_t body) {
    forms_[(b >> 24) % SHIM_FORM_COUNT] = {b & SHIM_MAX_WIDE_FUNCTION_ID,
                                           static_cast<uint32_t>(body), code_of(body >> 32),
                                           code_of(body >> 48)};
  }

  // For the start of a chunk that is otherwise passed over.
  void define_all(std::span<const uint64_t> words) {
    while (!words.empty()) {
      if (const std::span record = take_record(words);
          code_of(record[0]) == SHIM_RECORD_FORM && record.size() > 1) {
        define(b_of(record[0]), record[1]);
      }
    }
  }

  const shim_form& of(uint64_t word) const { return forms_[word % SHIM_FORM_COUNT]; }

  // Calls `visit` with each attribute of a formed call, as a record of one word.
  template <class Visit>
  void for_each_attribute(uint64_t word, Visit visit) const {
    const shim_form& form = of(word);
    if (form.text_id != 0) {
      visit(shim_short_record(SHIM_RECORD_TEXT_ID, form.text_key, form.text_id));
    }
    if (const uint64_t count = formed_count(word); count != SHIM_NO_COUNT) {
      visit(shim_short_record(SHIM_RECORD_SMALL_NUMBER, form.count_key,
                              static_cast<uint32_t>(count)));
    }
  }

 private:
  static_assert(SHIM_FIRST_FORM_CODE % SHIM_FORM_COUNT == 0);

  std::array<shim_form, SHIM_FORM_COUNT> forms_{};
};

}  // namespace shim::capture
