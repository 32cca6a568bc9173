/* For a plugin that sums up durations itself. A reader cuts only single events to the windows. */
#ifndef SHIM_WINDOW_GAPS_H
#define SHIM_WINDOW_GAPS_H

#include <stdint.h>

#define SHIM_EXTENSION_WINDOW_GAPS "shim.window_gaps/1"

typedef struct shim_window_gaps {
  uint32_t size;
  /* [signal-safe] How many ticks of that stretch fell between the run's latest 128 windows, or
   * after the last. The times are those of shim_now. */
  uint64_t (*ticks_within)(uint64_t start_ticks, uint64_t end_ticks);
} shim_window_gaps;

#endif
