/* The events that a leak checker records and the analyzer reads. They are instants on one lane of
 * each process, and their numbers are updated in place until the process is gone. */
#ifndef SHIM_LEAKS_H
#define SHIM_LEAKS_H

#include <shim/handles.h>

#define SHIM_LEAKS_LANE "Leak check"

/* One for each process. */
#define SHIM_LEAKS_CHECK "check"
#define SHIM_LEAKS_OUTCOME "outcome" /* shim_leaks_outcome */

enum shim_leaks_outcome {
  SHIM_LEAKS_NOT_ENDED = 0, /* killed, replaced by exec, or still running */
  SHIM_LEAKS_CHECKED = 1,
  /* With the others, the process has ended and its handles are checked, but not its heap. */
  SHIM_LEAKS_THREADS_NOT_STOPPED = 2,
  SHIM_LEAKS_MEMORY_NOT_READ = 3,
  SHIM_LEAKS_OTHER_ALLOCATOR = 4
};

/* A process keeps each kind of handle in parts, so that threads need not wait for each other. The
 * events from here on say which they belong to; without the attribute it is part 0. */
#define SHIM_LEAKS_KIND "kind"
#define SHIM_LEAKS_PART "part"

/* One for each part. Its peaks are the whole kind's, as of the part's last change. If another part
 * knows of more bytes, this one has held the same since before that peak. */
#define SHIM_LEAKS_USE "use"
#define SHIM_LEAKS_ACQUIRED "acquired"
#define SHIM_LEAKS_PEAK "peak"
#define SHIM_LEAKS_PEAK_BYTES "peak_bytes"

/* One for each stack that still holds handles of a kind, or did at the kind's peak, in which case
 * SHIM_LEAKS_PEAK_BYTES is its share. Blocks that are held and in no way lost are reachable. */
#define SHIM_LEAKS_ACQUISITION "acquisition"
#define SHIM_LEAKS_FUNCTION "function"
#define SHIM_LEAKS_SITE "site" /* names it within its part */
#define SHIM_LEAKS_HELD "held"
#define SHIM_LEAKS_HELD_BYTES "held_bytes"
#define SHIM_LEAKS_LOST "lost"
#define SHIM_LEAKS_LOST_BYTES "lost_bytes"
#define SHIM_LEAKS_INDIRECT "indirectly_lost"
#define SHIM_LEAKS_INDIRECT_BYTES "indirectly_lost_bytes"
#define SHIM_LEAKS_POSSIBLE "possibly_lost"
#define SHIM_LEAKS_POSSIBLE_BYTES "possibly_lost_bytes"

/* Has the stack of the second release, its kind and function, and the acquisition's site. */
#define SHIM_LEAKS_RELEASED_TWICE "released twice"
#define SHIM_LEAKS_TIMES "times"

/* For some of the descriptors that are open at the end, with their site. */
#define SHIM_LEAKS_LEFT_OPEN "left open"
#define SHIM_LEAKS_PATH "path"

#endif
