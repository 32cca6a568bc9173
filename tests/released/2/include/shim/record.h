/* The records of a capture: sequences of 64-bit words, described in docs/capture-format.md.
 * A record's first word is `code | a << 16 | b << 32`, and is written last. */
#ifndef SHIM_RECORD_H
#define SHIM_RECORD_H

#include <shim/base.h>

/* A code from 1 to this is a call: `function id | gap << 16 | (duration + 1) << 40`. The gap is
 * in ticks since the stream's previous call or time record. The top is 0 while the call is open. */
#define SHIM_MAX_FUNCTION_ID 0xFEFFU
#define SHIM_CALL_TICK_BITS 24

/* Since ABI 1.1, ids go on to this. From SHIM_MAX_FUNCTION_ID on, a call takes two words. */
#define SHIM_MAX_WIDE_FUNCTION_ID 0xFFFFFFU

/* Since ABI 1.1, shim_call.depth is below this. Deeper calls count as lost. */
#define SHIM_MAX_DEPTH 4096U

/* A code from this one up is followed by `a` more words. */
#define SHIM_FIRST_RECORD_WITH_BODY 0xFF80U

enum shim_record_code {
  /* Attributes belong to the latest call or event, or to the call that an end record closed. */
  SHIM_RECORD_SMALL_NUMBER = 0xFF00, /* a: key; b: value */
  SHIM_RECORD_TEXT_ID = 0xFF01,      /* a: key; b: text id */
  SHIM_RECORD_NUMBER = 0xFF80,       /* b: key; body: value */
  SHIM_RECORD_TEXT = 0xFF81,         /* b: key; body: string */
  SHIM_RECORD_FLOW = 0xFF87,    /* b: 0 for a flow's start, and its name id for an end; body: id */
  SHIM_RECORD_MESSAGE = 0xFF89, /* body: shim_message */
  SHIM_RECORD_STACK = 0xFF8A,   /* body: `module id << 48 | address`, from the innermost frame */

  SHIM_RECORD_WIDE_ID = 0xFF02, /* b: the function id of the call in the next word */
  SHIM_RECORD_SUMMED = 0xFF8C,  /* body: the ticks of a call's children that are in totals */
  SHIM_RECORD_TIME = 0xFF82,    /* body: ticks */
  SHIM_RECORD_END = 0xFF83,     /* b: 1 if unfinished; body: the call's position, ticks */
  SHIM_RECORD_THREAD = 0xFF84,  /* b: thread id; body: its name */
  SHIM_RECORD_EVENT = 0xFF85,   /* b: name id; body: shim_event_record */
  SHIM_RECORD_TOTALS = 0xFF86,  /* b: function id; body: shim_totals_record */
  SHIM_RECORD_DEVICE = 0xFF88,  /* b: the text id of its name; body: shim_device_record */
  SHIM_RECORD_SHARE = 0xFF8B,   /* b: function id; body: shim_share_record */
  SHIM_RECORD_HIDDEN = 0xFFFF   /* body: an event that readers skip; see <shim/in_place.h> */
};

enum shim_event_type {
  SHIM_EVENT_CALL = 0,
  SHIM_EVENT_SPAN = 1,
  SHIM_EVENT_INSTANT = 2,
  SHIM_EVENT_COUNTER = 3,
  SHIM_EVENT_TOTALS = 4 /* stands for many calls of one function */
};

typedef struct shim_event_record {
  uint16_t type;    /* span, instant or counter */
  uint16_t kind;    /* shim_kind */
  uint32_t lane_id; /* the name id of a lane, or 0 for the writer's thread */
  uint64_t start_ticks;
  uint64_t end_ticks;
  double value; /* of a counter */
} shim_event_record;

/* An event that a device timed. Its times are nanoseconds from a moment on the host's clock, so
 * that durations, and distances between events with one base, are kept exactly. */
typedef struct shim_device_record {
  uint16_t type;    /* span, instant or counter */
  uint16_t kind;    /* shim_kind */
  uint32_t lane_id; /* from shim_capture.device_lane */
  uint64_t base_ticks;
  int64_t offset_ns;
  int64_t duration_ns;
  double value; /* of a counter */
} shim_device_record;

enum shim_track_flag {
  SHIM_TRACK_DEVICE = 1,
  SHIM_TRACK_WORK = 2, /* its spans are what a device is busy with, and no summary of other spans */
  SHIM_TRACK_SIMULATED = 4
};

/* A flow whose id has this bit may start and end in different processes. Its makers derive the id
 * from what both sides know. */
#define SHIM_FLOW_ACROSS_PROCESSES (1ULL << 63)

enum shim_message_role {
  SHIM_MESSAGE_SENT = 1,           /* this call posts a send */
  SHIM_MESSAGE_RECEIVED = 2,       /* this call completes a receive */
  SHIM_MESSAGE_SEND_DONE = 3,      /* a later call, such as a wait, completes that send */
  SHIM_MESSAGE_COLLECTIVE = 4,     /* this call is a blocking collective, or starts another */
  SHIM_MESSAGE_COLLECTIVE_DONE = 5 /* this call completes a non-blocking collective */
};

/* Who waits for whom in a collective. */
enum shim_pattern {
  SHIM_PATTERN_OTHER = 0,
  SHIM_PATTERN_ALL_TO_ALL = 1, /* nobody can leave before everybody has come */
  SHIM_PATTERN_FROM_ROOT = 2,
  SHIM_PATTERN_TO_ROOT = 3
};

/* One call's part in a message or a collective between ranks. */
typedef struct shim_message {
  /* Has SHIM_FLOW_ACROSS_PROCESSES set. It is equal on a send and its receive, and on every
   * member's part of one collective. */
  uint64_t id;
  uint64_t communicator; /* equal on all its members */
  uint64_t bytes;
  int32_t peer; /* a rank as in shim_process; the root of a collective; -1 for none */
  int32_t tag;
  uint32_t members; /* the size of a collective's communicator */
  uint16_t role;    /* shim_message_role */
  uint16_t pattern; /* shim_pattern */
} shim_message;

/* See SHIM_FACT_MESSAGES. Valid until the thread's next call of the API. */
typedef struct shim_message_list {
  const shim_message* items;
  uint64_t count;
} shim_message_list;

/* Histograms have 2^bits buckets for each power of two, and end at 2^48. */
#define SHIM_BUCKET_COUNT(bits) ((49U - (bits)) << (bits))

static inline uint32_t shim_bucket_of(uint64_t value, uint32_t bits) {
  const uint64_t largest = (1ULL << 48) - 1;
  const uint64_t capped = value < largest ? value : largest;
  const uint32_t shift = (uint32_t)(63 - __builtin_clzll(capped | 1ULL << bits)) - bits;
  return (shift << bits) + (uint32_t)(capped >> shift);
}

/* The middle of a bucket: within 2^-(bits + 1) of every value in it. */
static inline uint64_t shim_bucket_middle(uint32_t bucket, uint32_t bits) {
  const uint32_t shift = bucket >> bits == 0 ? 0 : (bucket >> bits) - 1;
  return ((uint64_t)(bucket - (shift << bits)) << shift) + (1ULL << shift >> 1);
}

#define SHIM_TOTALS_BITS 6U

/* Updated in place, for as long as the process lives. */
typedef struct shim_totals_record {
  uint64_t entered;
  uint64_t total_ticks;
  uint64_t self_ticks;
  uint64_t min_ticks;
  uint64_t max_ticks;
  uint64_t buckets[SHIM_BUCKET_COUNT(SHIM_TOTALS_BITS)]; /* the finished calls, by ticks */
} shim_totals_record;

/* What some of the finished calls in a function's totals did with one file, or with none. It is
 * updated in place too. */
typedef struct shim_share_record {
  uint32_t file_id;   /* a text id, or 0 */
  uint32_t source_id; /* the same, for SHIM_FACT_SOURCE */
  uint64_t calls;
  uint64_t self_ticks;
  uint64_t errors;
  uint64_t calls_with_bytes;
  uint64_t bytes;
  uint64_t mapped_bytes;
  uint64_t stream_bytes;
} shim_share_record;

#endif
