/* For events that wait outside the capture, as in a driver's buffers, and would go with the
 * process.
 */
#ifndef SHIM_HELD_EVENTS_H
#define SHIM_HELD_EVENTS_H

#include <shim/plugin.h>

#define SHIM_EXTENSION_HELD_EVENTS "shim.held_events/1"

/* In the calls stage, unless Shim has attached. */
typedef struct shim_held_events {
  uint32_t size;
  /* [signal-safe] Changes the number that are waiting. Those that are left when the process has
   * gone, in whatever way, count as lost. A forked child begins with none. */
  void (*count)(const shim_host* host, int64_t change);
  /* [any-thread] Has `collect` called before _exit, quick_exit and exec, where `finish` is not. It
   * must be [signal-safe], and is also called in forked children and before an exec that fails. It
   * is not called in a process that may have a seccomp filter. */
  void (*collect_before_end)(const shim_host* host, void (*collect)(void* data), void* data);
} shim_held_events;

#endif
