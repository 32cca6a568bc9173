/* Events that change after they are written, so that even a crash leaves their latest state. They
 * need a writer with SHIM_WRITER_KEEP_MAPPED. All is [signal-safe]. */
#ifndef SHIM_IN_PLACE_H
#define SHIM_IN_PLACE_H

#include <shim/writer.h>

/* Returns the event's place in the capture, or null if it is lost. */
static inline shim_event_record* shim_write_event_in_place(shim_writer* writer, uint32_t name_id,
                                                           const shim_event_record* event) {
  return (shim_event_record*)shim_write_record(writer, SHIM_RECORD_EVENT, name_id, event,
                                               sizeof *event, 1);
}

/* Gives the event just written a number that starts as 0. Numbers that are written one after
 * another, into room that shim_reserve has made, lie SHIM_NUMBER_STRIDE apart. */
static inline int64_t* shim_write_number_in_place(shim_writer* writer, uint32_t key_id) {
  return (int64_t*)shim_write_record(writer, SHIM_RECORD_NUMBER, key_id, NULL, sizeof(int64_t), 0);
}

#define SHIM_NUMBER_STRIDE 2

/* Hides an event from readers, or shows it again. `words` counts it and its attributes, for which
 * one shim_reserve must have made room. */
static inline void shim_show_event(shim_event_record* event, uint32_t words, bool is_shown) {
  uint64_t* first = (uint64_t*)event - 1;
  const uint32_t name_id = (uint32_t)(*first >> 32);
  __atomic_store_n(first,
                   is_shown ? shim_short_record(SHIM_RECORD_EVENT, sizeof *event / 8, name_id)
                            : shim_short_record(SHIM_RECORD_HIDDEN, words - 1, name_id),
                   __ATOMIC_RELEASE);
}

#endif
