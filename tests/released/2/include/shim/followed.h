/* What a generated adapter keeps between calls, for the ranges and messages of its overlay. */
#ifndef SHIM_FOLLOWED_H
#define SHIM_FOLLOWED_H

#include <errno.h>
#include <shim/annotate.h>
#include <shim/record.h>
#include <shim/traits.h>
#include <unistd.h>

#define SHIM_DEEPEST_RANGE 256U

/* One thread's. */
typedef struct shim_open_ranges {
  uintptr_t call; /* the address of the outermost shim_range_call in progress, or 0 */
  uint64_t depth;
  uint64_t tokens[SHIM_DEEPEST_RANGE];
} shim_open_ranges;

/* `model` is as for shim_source_host.named, and `name` may be null. */
static inline void shim_push_range(shim_open_ranges* ranges, const shim_function* model,
                                   const char* name) {
  static bool has_warned;
  const shim_source_host* host = shim_annotation_host();
  const int error_number = errno;
  const uint64_t depth = ranges->depth++;
  if (host != NULL && depth < SHIM_DEEPEST_RANGE) {
    ranges->tokens[depth] =
        host->enter(host->named(model, name != NULL ? name : "(unnamed)"), NULL, NULL, NULL);
  } else if (host != NULL && !__atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED)) {
    host->warn("ranges lie more than 256 deep; the deeper ones are not recorded");
  }
  errno = error_number;
}

/* On the stack of a call that begins or ends a range. One within another does neither, as it is the
 * library's way of doing the outer one's work. */
typedef struct shim_range_call {
  shim_open_ranges* ranges;
  const shim_function* model; /* null unless it begins one */
  const char* name;
} shim_range_call;

static inline void shim_enter_range_call(const shim_range_call* call, bool ends_range) {
  shim_open_ranges* ranges = call->ranges;
  /* One that lies no further out on the stack was left by longjmp or an exception. */
  if (ranges->call <= (uintptr_t)call) {
    ranges->call = (uintptr_t)call;
    if (ends_range && ranges->depth != 0 && --ranges->depth < SHIM_DEEPEST_RANGE) {
      shim_range_end(ranges->tokens[ranges->depth]);
    }
  }
}

static inline void shim_leave_range_call(const shim_range_call* call) {
  if (call->ranges->call == (uintptr_t)call) {
    call->ranges->call = 0;
    if (call->model != NULL) {
      shim_push_range(call->ranges, call->model, call->name);
    }
  }
}

typedef struct shim_channel {
  uint64_t key; /* 0 while it is free */
  uint64_t count;
} shim_channel;

/* A process's part in its job. It starts as zeros. */
typedef struct shim_job {
  int64_t rank_after; /* 1 + its rank */
  int64_t rank_count;
  int64_t pid; /* a forked child that takes a rank counts its messages anew */
  bool has_warned;
  /* Hash tables, each four times the one before. Nothing moves, so they need no lock. */
  shim_channel* channels[12];
} shim_job;

/* The latest call's, on one thread. */
typedef struct shim_job_messages {
  shim_message_list list;
  shim_message items[3];
} shim_job_messages;

static inline uint64_t shim_mix(uint64_t bits, uint64_t part) {
  bits = (bits ^ part) + 0x9E3779B97F4A7C15U;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
  return bits ^ bits >> 31;
}

/* `figure` is the job's `rank_after` or `rank_count`. */
static inline void shim_learn_of_job(shim_job* job, int64_t* figure, int64_t value) {
  const shim_source_host* host = shim_annotation_host();
  if (host == NULL || value <= 0 || value > INT32_MAX) {
    return;
  }
  const int64_t pid = getpid();
  const bool is_new_process = __atomic_exchange_n(&job->pid, pid, __ATOMIC_SEQ_CST) != pid;
  if (__atomic_exchange_n(figure, value, __ATOMIC_SEQ_CST) != value || is_new_process) {
    const int64_t rank_after = __atomic_load_n(&job->rank_after, __ATOMIC_SEQ_CST);
    const int64_t rank_count = __atomic_load_n(&job->rank_count, __ATOMIC_SEQ_CST);
    if (rank_after > 0 && rank_after <= rank_count) {
      host->set_rank((int32_t)(rank_after - 1), (uint32_t)rank_count);
    }
  }
}

static inline shim_channel* shim_channel_table(shim_channel** place, size_t length) {
  shim_channel* table = __atomic_load_n(place, __ATOMIC_ACQUIRE);
  const shim_source_host* host = table == NULL ? shim_annotation_host() : NULL;
  if (host != NULL) {
    const uintptr_t guard = host->guard_enter();
    shim_channel* made = (shim_channel*)calloc(length, sizeof *made);
    if (__atomic_compare_exchange_n(place, &table, made, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE)) {
      table = made;
    } else {
      free(made);
    }
    host->guard_leave(guard);
  }
  return table;
}

/* How often it has been given that key, this time included; 0 if there is no memory. */
static inline uint64_t shim_count_on_channel(shim_job* job, uint64_t key) {
  key |= 1ULL << 63;
  for (size_t level = 0; level < sizeof job->channels / sizeof job->channels[0]; ++level) {
    const size_t length = (size_t)256 << 2 * level;
    shim_channel* table = shim_channel_table(&job->channels[level], length);
    if (table == NULL) {
      break;
    }
    for (size_t step = 0; step < 8; ++step) {
      shim_channel* channel = &table[(key + step) % length];
      uint64_t found = __atomic_load_n(&channel->key, __ATOMIC_RELAXED);
      if (found == 0) {
        __atomic_compare_exchange_n(&channel->key, &found, key, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
      }
      if (found == 0 || found == key) {
        return __atomic_add_fetch(&channel->count, 1, __ATOMIC_RELAXED);
      }
    }
  }
  return 0;
}

/* The nth send from one rank to another with some tag is taken for the nth such receive, and each
 * rank's nth collective for the same one. `part` has a role, and a pattern if it is a collective.
 */
static inline void shim_add_message(shim_job* job, shim_job_messages* messages, shim_message part,
                                    int64_t peer, int64_t tag, int64_t bytes) {
  const int64_t rank = __atomic_load_n(&job->rank_after, __ATOMIC_RELAXED) - 1;
  const int64_t rank_count = __atomic_load_n(&job->rank_count, __ATOMIC_RELAXED);
  if (rank < 0 || rank >= rank_count) {
    const shim_source_host* host = shim_annotation_host();
    if (host != NULL && !__atomic_exchange_n(&job->has_warned, true, __ATOMIC_RELAXED)) {
      host->warn("messages are not recorded until the overlay's 'rank' and 'ranks' are known");
    }
    return;
  }
  part.peer = peer >= 0 && peer < rank_count ? (int32_t)peer : -1;
  uint64_t channel = 0;
  if (part.role == SHIM_MESSAGE_COLLECTIVE) {
    part.members = (uint32_t)rank_count;
  } else if (part.peer < 0) {
    return;
  } else {
    const int64_t pair = part.role == SHIM_MESSAGE_SENT ? rank << 32 | peer : peer << 32 | rank;
    channel = shim_mix(shim_mix(1, (uint64_t)pair), (uint64_t)tag);
  }
  const uint64_t pid = (uint64_t)__atomic_load_n(&job->pid, __ATOMIC_RELAXED);
  part.id = shim_mix(channel, shim_count_on_channel(job, shim_mix(channel, pid << 8 | part.role))) |
            SHIM_FLOW_ACROSS_PROCESSES;
  part.communicator = SHIM_FLOW_ACROSS_PROCESSES;
  part.bytes = bytes > 0 ? (uint64_t)bytes : 0;
  part.tag = (int32_t)tag;
  messages->list.items = messages->items;
  messages->items[messages->list.count++] = part;
}

#endif
