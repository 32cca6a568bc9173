/* What a function is, beyond its kind. Its adapter declares that in shim_function.traits, the
 * capture keeps it, and readers find it in shim_name.traits. */
#ifndef SHIM_TRAITS_H
#define SHIM_TRAITS_H

#include <shim/call.h>

/* An overlay spells each in lower case, without the prefix. */
enum shim_trait {
  /* For a function with no other trait, which says that it has none. With 0, readers go by its API,
   * name and kind. They set this on every name whose traits were declared. */
  SHIM_TRAIT_DECLARED = 1 << 0,

  SHIM_TRAIT_RANGE = 1 << 1, /* a stretch of the program, which the program has named */
  SHIM_TRAIT_REGION =
      1 << 2, /* a runtime's construct; what runs within is the program's own code */
  SHIM_TRAIT_WITHIN_REGION = 1 << 3, /* a thread's part of another region, which has its time */

  SHIM_TRAIT_WAITS_FOR_DEVICE = 1 << 4,
  SHIM_TRAIT_WAITS_FOR_THREAD = 1 << 5, /* as at a condition, a barrier or a join */
  SHIM_TRAIT_WAITS_FOR_LOCK = 1 << 6,
  SHIM_TRAIT_ALWAYS_WAITS = 1 << 7, /* a call that finds its lock free is not reported */

  /* Of the API through which the ranks of a job work together: its time is spent on their behalf,
   * or waiting for them. The next three come with it. */
  SHIM_TRAIT_JOB = 1 << 8,
  SHIM_TRAIT_STARTS_JOB = 1 << 9,
  SHIM_TRAIT_ENDS_JOB = 1 << 10,
  SHIM_TRAIT_PROBES = 1 << 11,       /* waits for a message that a later call receives */
  SHIM_TRAIT_NON_BLOCKING = 1 << 12, /* starts a send or a collective, and may return before it */

  /* What it does to its file; at most one of these. */
  SHIM_TRAIT_READS = 1 << 13,
  SHIM_TRAIT_WRITES = 1 << 14,
  SHIM_TRAIT_READS_BUFFERED = 1 << 15, /* from a stream's buffer */
  SHIM_TRAIT_WRITES_BUFFERED = 1 << 16,
  SHIM_TRAIT_REFILLS = 1 << 17, /* a stream's own reading, into its buffer */
  SHIM_TRAIT_DRAINS = 1 << 18,
  SHIM_TRAIT_FLUSHES = 1 << 19, /* the program's request for a drain */
  SHIM_TRAIT_SYNCS = 1 << 20,   /* waits for the disk */

  SHIM_TRAIT_WAITS_FOR_FILES = 1 << 21, /* until one of several is ready, as poll does */
  SHIM_TRAIT_UNACCOUNTED = 1 << 22,     /* the kernel leaves its bytes out of the process's I/O */

  /* Not for overlays. It is from another tool's trace, whose spans may repeat its calls. */
  SHIM_TRAIT_FOREIGN = 1 << 23,

  /* Like exec, it returns only if it fails. Readers end such a call where its program ends, and do
   * not mark it as unfinished. */
  SHIM_TRAIT_REPLACES_PROGRAM = 1 << 24,

  /* With SHIM_TRAIT_JOB: its time is I/O, and not communication. Any rank may carry it out, at any
   * time, so it counts in place of the calls that do. */
  SHIM_TRAIT_JOB_FILE = 1 << 25,
  SHIM_TRAIT_COLLECTIVE_IO = 1 << 26, /* with that: all ranks that share the file make this call */

  /* Not for overlays. It is one of the program's own functions, as in a Python stack, so what it
   * calls is the program's call. */
  SHIM_TRAIT_FRAME = 1 << 27
};

/* 0 for a function that was built with ABI 1.0, which ends before that member. */
static inline uint64_t shim_traits_of(const shim_function* function) {
  return function->size >= offsetof(shim_function, traits) + sizeof function->traits
             ? function->traits
             : 0;
}

#endif
