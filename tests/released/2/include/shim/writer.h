/* Writing to the capture, in the calls stage. Records go straight into a mapped file, so they
 * survive a crash; only a full chunk calls the host. Every inline function is [signal-safe], but
 * one writer serves one thread at a time, and a signal handler needs a writer of its own. */
#ifndef SHIM_WRITER_H
#define SHIM_WRITER_H

#include <shim/plugin.h>
#include <shim/record.h>
#include <time.h>

#ifndef CLOCK_MONOTONIC
#error "<shim/writer.h> needs POSIX: use -std=gnu11, or define _POSIX_C_SOURCE as 200809L"
#endif

#define SHIM_EXTENSION_CAPTURE "shim.capture/1"

/* Longer strings are cut. */
#define SHIM_MAX_TEXT_BYTES 4096U

/* For the unusual cases, so that a hook which only records needs no stack frame. */
#define SHIM_RARELY static __attribute__((noinline, unused))

enum shim_clock { SHIM_CLOCK_COUNTER = 0, SHIM_CLOCK_MONOTONIC = 1 };

enum shim_writer_flag {
  SHIM_WRITER_KEEP_MAPPED = 1 /* records stay writable for as long as the process lives */
};

typedef struct shim_writer shim_writer;

/* Positions count the words of the writer's stream, from 1. */
struct shim_writer {
  uint32_t size;
  uint32_t clock;   /* shim_clock */
  uintptr_t origin; /* where position 0 would be, were the whole stream mapped like this chunk */
  uint64_t first;
  uint64_t next;
  uint64_t end;
  uint64_t last_ticks;
  /* Maps a chunk with room for `words`. On failure, adds `events` to the count of lost ones. */
  bool (*refill)(shim_writer* writer, uint32_t words, uint32_t events);
};

/* One engine, queue or meter of a device. Viewers show lanes in the order in which they are made.
 */
typedef struct shim_lane {
  uint32_t size;
  uint32_t flags;     /* shim_track_flag; SHIM_TRACK_DEVICE is implied */
  const char* device; /* "accel0" */
  const char* model;  /* "Gaudi2" */
  const char* unit;   /* the kind of engine: "TPC" */
  const char* name;   /* "[D0] TPC 3" */
} shim_lane;

typedef struct shim_capture {
  uint32_t size;
  /* [signal-safe] A writer whose records belong to the calling thread. Null only when memory has
   * run out. After a fork, writers that are open continue in the child's capture. */
  shim_writer* (*open_writer)(const shim_host* host, uint32_t flags);
  /* [signal-safe] Lets a later thread use the rest of the writer's chunk. */
  void (*close_writer)(const shim_host* host, shim_writer* writer);
  /* [any-thread] The id of an event name, lane or attribute key. Equal names have equal ids, also
   * after a fork. A process has 65,535; after those the result is 0. */
  uint32_t (*name_id)(const shim_host* host, const char* name);
  /* [signal-safe] Stores a string that many attributes will share. Returns a new id, which is
   * void after a fork, or 0 if the capture is full. */
  uint32_t (*text_id)(const shim_host* host, const char* text);
  /* [any-thread] The id of a device's lane. Equal lanes have equal ids, also after a fork. */
  uint32_t (*device_lane)(const shim_host* host, const shim_lane* lane);
  /* [signal-safe] The first of `count` flow ids that nothing else in this process has. */
  uint64_t (*flow_ids)(const shim_host* host, uint64_t count);
  /* [signal-safe] Adds to the report's count of events that happened but are not recorded. */
  void (*count_lost)(const shim_host* host, uint64_t events);
  /* [signal-safe] Adds to the report's warnings. */
  void (*warn)(const shim_host* host, const char* message);

  /* [signal-safe] As shim_reserve for a new event, but counts nothing as lost. Once it is false, it
   * stays so: the capture is full, and takes only the ends and attributes of earlier events, and
   * what writers with SHIM_WRITER_KEEP_MAPPED add. */
  bool (*make_room)(shim_writer* writer, uint32_t words);

  /* [signal-safe] Says whether the plugin records every byte that this process reads and writes.
   * If that holds at its end, the capture gets the kernel's own count to hold them against. */
  void (*claim_all_bytes)(const shim_host* host, bool records_all);

  /* [setup] Says that this enter hook and its exit hook do no more for a usual call than
   * shim_write_call_begin and shim_write_call_end, with the function's id and with the writer whose
   * address is at that offset of the thread's memory. Where they are a function's only hooks, the
   * host may then do either's work itself, which is faster. It leaves them each call that is
   * unfinished or long, or that meets the end of a chunk. */
  void (*declare_plain_hooks)(const shim_host* host, shim_hook enter, uint32_t writer_offset);
} shim_capture;

static inline uint64_t shim_read_monotonic_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static inline uint64_t shim_read_counter(void) {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#else
  return shim_read_monotonic_ns();
#endif
}

static inline uint64_t shim_read_clock(uint32_t clock) {
  return SHIM_UNLIKELY(clock != SHIM_CLOCK_COUNTER) ? shim_read_monotonic_ns()
                                                    : shim_read_counter();
}

static inline uint64_t shim_now(const shim_writer* writer) {
  return shim_read_clock(writer->clock);
}

static inline uint64_t* shim_word_at(const shim_writer* writer, uint64_t position) {
  return (uint64_t*)(writer->origin + position * sizeof(uint64_t));
}

/* Makes room for `words`, or counts `events` as lost. */
static inline bool shim_reserve(shim_writer* writer, uint32_t words, uint32_t events) {
  return !SHIM_UNLIKELY(writer->next + words > writer->end) ||
         writer->refill(writer, words, events);
}

/* Last of all, so that a signal handler which jumps out of a hook leaves no hole in the stream. */
static inline void shim_advance(shim_writer* writer, uint64_t position) {
  __atomic_signal_fence(__ATOMIC_RELEASE);
  writer->next = position;
}

/* Appends a record into reserved room. A null body is left zeroed. Returns the body's place. */
static inline void* shim_append(shim_writer* writer, uint32_t code, uint32_t b, const void* body,
                                size_t body_bytes) {
  const uint64_t body_words = (body_bytes + 7) / 8;
  uint64_t* record = shim_word_at(writer, writer->next);
  if (body != NULL) {
    record[body_words] = 0; /* the padding */
    memcpy(record + 1, body, body_bytes);
  }
  __atomic_store_n(record, code | body_words << 16 | (uint64_t)b << 32, __ATOMIC_RELEASE);
  shim_advance(writer, writer->next + 1 + body_words);
  return record + 1;
}

static inline void* shim_write_record(shim_writer* writer, uint32_t code, uint32_t b,
                                      const void* body, size_t body_bytes, uint32_t events) {
  if (!shim_reserve(writer, (uint32_t)(1 + (body_bytes + 7) / 8), events)) {
    return NULL;
  }
  return shim_append(writer, code, b, body, body_bytes);
}

/* Room for a time record and some attributes too, so that no refill is timed as the call's. */
#define SHIM_CALL_ROOM 8

static inline void shim_append_call(shim_writer* writer, uint32_t function_id, shim_slot* slot,
                                    uint64_t now, uint64_t gap) {
  const uint64_t position = writer->next;
  uint64_t* record = shim_word_at(writer, position);
  *record = function_id | gap << 16;
  slot->words[0] = position;
  slot->words[1] = now;
  writer->last_ticks = now;
  shim_advance(writer, position + 1);
}

SHIM_RARELY bool shim_write_any_call_begin(shim_writer* writer, uint32_t function_id,
                                           shim_slot* slot) {
  if (!shim_reserve(writer, SHIM_CALL_ROOM, 1)) {
    return false;
  }
  uint64_t now = shim_now(writer);
  uint64_t gap = now - writer->last_ticks;
  if (SHIM_UNLIKELY(gap >> SHIM_CALL_TICK_BITS)) {
    const uint64_t ticks = (int64_t)gap < 0 ? writer->last_ticks : now;
    shim_append(writer, SHIM_RECORD_TIME, 0, &ticks, sizeof ticks);
    now = ticks;
    gap = 0;
  }
  if (function_id >= SHIM_MAX_FUNCTION_ID) {
    shim_append(writer, SHIM_RECORD_WIDE_ID, function_id, NULL, 0);
    function_id = SHIM_MAX_FUNCTION_ID;
  }
  shim_append_call(writer, function_id, slot, now, gap);
  return true;
}

/* Records that a call begins now, and notes it in `slot`. Returns false if the call is lost. */
static inline bool shim_write_call_begin(shim_writer* writer, uint32_t function_id,
                                         shim_slot* slot) {
  if (!SHIM_UNLIKELY(writer->next + SHIM_CALL_ROOM > writer->end ||
                     writer->clock != SHIM_CLOCK_COUNTER || function_id >= SHIM_MAX_FUNCTION_ID)) {
    const uint64_t now = shim_read_counter();
    const uint64_t gap = now - writer->last_ticks;
    if (!SHIM_UNLIKELY(gap >> SHIM_CALL_TICK_BITS)) {
      shim_append_call(writer, function_id, slot, now, gap);
      return true;
    }
  }
  return shim_write_any_call_begin(writer, function_id, slot);
}

enum shim_end_flag {
  SHIM_END_UNFINISHED = 1,
  SHIM_END_WITH_ATTRIBUTES = 2 /* attributes of this call follow */
};

static inline bool shim_is_latest_call(const shim_writer* writer, uint64_t position) {
  while (++position < writer->next) {
    const uint16_t code = (uint16_t)*shim_word_at(writer, position);
    if (code != SHIM_RECORD_SMALL_NUMBER && code != SHIM_RECORD_TEXT_ID) {
      return false;
    }
  }
  return true;
}

SHIM_RARELY bool shim_write_end_record(shim_writer* writer, uint64_t position, uint64_t now,
                                       uint32_t flags) {
  const uint64_t body[2] = {position, now};
  return position != 0 && shim_write_record(writer, SHIM_RECORD_END, flags & SHIM_END_UNFINISHED,
                                            body, sizeof body, 0) != NULL;
}

/* Records that the call in `slot` ended at `now`. Returns false if it was lost. */
static inline bool shim_write_call_end(shim_writer* writer, const shim_slot* slot, uint64_t now,
                                       uint32_t flags) {
  const uint64_t position = slot->words[0];
  const uint64_t duration = now - slot->words[1];
  if (SHIM_UNLIKELY(
          position < writer->first || duration >= (1U << SHIM_CALL_TICK_BITS) - 1 ||
          (flags & SHIM_END_UNFINISHED) != 0 ||
          ((flags & SHIM_END_WITH_ATTRIBUTES) != 0 && !shim_is_latest_call(writer, position)))) {
    return shim_write_end_record(writer, position, now, flags);
  }
  *shim_word_at(writer, position) |= (duration + 1) << (16 + SHIM_CALL_TICK_BITS);
  return true;
}

/* Records a span, instant or counter. Returns false if it is lost. */
static inline bool shim_write_event(shim_writer* writer, uint32_t name_id,
                                    const shim_event_record* event) {
  return shim_write_record(writer, SHIM_RECORD_EVENT, name_id, event, sizeof *event, 1) != NULL;
}

/* The same for a device. `name_text_id` is from shim_capture.text_id. */
static inline bool shim_write_device_event(shim_writer* writer, uint32_t name_text_id,
                                           const shim_device_record* event) {
  return shim_write_record(writer, SHIM_RECORD_DEVICE, name_text_id, event, sizeof *event, 1) !=
         NULL;
}

static inline uint64_t shim_short_record(uint32_t code, uint32_t a, uint32_t b) {
  return code | (uint64_t)a << 16 | (uint64_t)b << 32;
}

/* For attributes that many events share: their records, made once by shim_short_record. */
static inline void shim_write_short_records(shim_writer* writer, const uint64_t* records,
                                            uint32_t count) {
  if (count > 0 && shim_reserve(writer, count, 0)) {
    uint64_t* first = shim_word_at(writer, writer->next);
    memcpy(first + 1, records + 1, (count - 1) * sizeof *records);
    __atomic_store_n(first, records[0], __ATOMIC_RELEASE);
    shim_advance(writer, writer->next + count);
  }
}

static inline void shim_write_short_record(shim_writer* writer, uint32_t code, uint32_t a,
                                           uint32_t b) {
  if (shim_reserve(writer, 1, 0)) {
    *shim_word_at(writer, writer->next) = shim_short_record(code, a, b);
    shim_advance(writer, writer->next + 1);
  }
}

/* The functions from here on add to what was just recorded; skip them if that was lost. */
static inline void shim_write_number(shim_writer* writer, uint32_t key_id, int64_t value) {
  if ((uint64_t)value <= UINT32_MAX) {
    shim_write_short_record(writer, SHIM_RECORD_SMALL_NUMBER, key_id, (uint32_t)value);
  } else {
    shim_write_record(writer, SHIM_RECORD_NUMBER, key_id, &value, sizeof value, 0);
  }
}

static inline void shim_write_text_id(shim_writer* writer, uint32_t key_id, uint32_t text_id) {
  shim_write_short_record(writer, SHIM_RECORD_TEXT_ID, key_id, text_id);
}

static inline void shim_write_text(shim_writer* writer, uint32_t key_id, const char* text) {
  __asm__("" : "+r"(text)); /* or GCC 12 warns that the bound exceeds a short literal */
  shim_write_record(writer, SHIM_RECORD_TEXT, key_id, text, strnlen(text, SHIM_MAX_TEXT_BYTES), 0);
}

/* A flow is drawn as an arrow from the event that starts it to each event that ends it. They may be
 * recorded in any order. The name of an end says what kind of arrow it is. */
static inline void shim_write_flow_start(shim_writer* writer, uint64_t id) {
  shim_write_record(writer, SHIM_RECORD_FLOW, 0, &id, sizeof id, 0);
}

static inline void shim_write_flow_end(shim_writer* writer, uint32_t name_id, uint64_t id) {
  shim_write_record(writer, SHIM_RECORD_FLOW, name_id, &id, sizeof id, 0);
}

/* A call may have any number. Readers draw the arrow from a send to its receive. */
static inline void shim_write_message(shim_writer* writer, const shim_message* message) {
  shim_write_record(writer, SHIM_RECORD_MESSAGE, 0, message, sizeof *message, 0);
}

#endif
