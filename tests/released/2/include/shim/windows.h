/* A run's windows: the stretches of time in which it records, in all of its processes at once.
 * An instance that follows start and stop (see <shim/control.h>) is stopped between them.
 * They are not the trace windows of SHIM_KEY_WINDOW, which one device's tracer numbers. */
#ifndef SHIM_WINDOWS_H
#define SHIM_WINDOWS_H

#include <shim/events.h>

#define SHIM_EXTENSION_WINDOWS "shim.windows/1"

/* In the calls stage, for an instance that must heed windows but not the program's shim_stop. */
typedef struct shim_windows {
  uint32_t size;
  /* [signal-safe] Whether the run records now. */
  bool (*is_open)(const shim_host* host);
} shim_windows;

/* An item of shim_run.windows. The host events of followers are cut to it. A filter may have
 * shortened it, or left others out. */
typedef struct shim_window {
  uint32_t size;
  uint32_t number;  /* from 1 */
  int64_t start_ns; /* as in shim_event */
  int64_t end_ns;
  /* Such as "--delay" or "call 10 of step". Empty for the run's own start or end. */
  const char* started_by;
  const char* stopped_by;
} shim_window;

/* Whether events may be missing because of when they happened, or because of a filter. */
static inline bool shim_is_partial(const shim_run* run) {
  return run->window_count != 0 || run->filter[0] != '\0';
}

/* How much of that stretch was recorded. Shares and rates are of this. */
static inline int64_t shim_recorded_ns(const shim_run* run, int64_t from_ns, int64_t to_ns) {
  int64_t sum_ns = run->window_count == 0 && to_ns > from_ns ? to_ns - from_ns : 0;
  for (uint64_t index = 0; index < run->window_count; ++index) {
    const shim_window* window = run->windows[index];
    const int64_t start_ns = window->start_ns > from_ns ? window->start_ns : from_ns;
    const int64_t end_ns = window->end_ns < to_ns ? window->end_ns : to_ns;
    sum_ns += end_ns > start_ns ? end_ns - start_ns : 0;
  }
  return sum_ns;
}

#endif
