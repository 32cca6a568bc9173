/* What a call acquires, retains or releases: blocks of memory, descriptors, an API's objects.
 *
 * A fact whose role is SHIM_FACT_ACQUIRES, SHIM_FACT_RETAINS or SHIM_FACT_RELEASES stands for the
 * handles of one kind. Its `read` ignores the call and gives a constant shim_handles. A handle is
 * held until it has been released as often as it was acquired and retained. */
#ifndef SHIM_HANDLES_H
#define SHIM_HANDLES_H

#include <shim/call.h>

/* Two kinds that have a meaning beyond their adapter: malloc's blocks, and file descriptors. */
#define SHIM_HANDLE_HEAP "heap"
#define SHIM_HANDLE_DESCRIPTOR "descriptor"

enum shim_handles_flag {
  /* The kind has no reference count, and unseen calls acquire and release it too. So a handle that
   * is acquired again was released in between, and only the library can refuse a release. */
  SHIM_HANDLES_PARTLY_SEEN = 1
};

/* Its functions are [calling-thread], and not for an unfinished call. They are read at entry for a
 * release, and otherwise at exit. */
typedef struct shim_handles {
  uint32_t size;
  uint32_t flags; /* shim_handles_flag */
  const char* kind;
  /* The number of places that may have a handle. It is 0 for an acquisition that failed. */
  uint64_t (*count)(const shim_call* call);
  /* Whether that place has one, as a null pointer does not. */
  bool (*exists)(const shim_call* call, uint64_t index);
  uint64_t (*value)(const shim_call* call, uint64_t index);
  /* The memory that an acquired handle stands for. May be null. */
  uint64_t (*bytes)(const shim_call* call, uint64_t index);
  /* Of a release, at exit: whether that handle is gone. */
  bool (*is_released)(const shim_call* call, uint64_t index);
} shim_handles;

/* Null for a fact of another role. */
static inline const shim_handles* shim_handles_of(const shim_fact* fact) {
  return fact->role >= SHIM_FACT_ACQUIRES && fact->role <= SHIM_FACT_RELEASES
             ? (const shim_handles*)fact->read(NULL)
             : NULL;
}

#endif
