/* What holds across the programs of a run. */
#ifndef SHIM_PROGRAMS_H
#define SHIM_PROGRAMS_H

#include <shim/base.h>

#define SHIM_EXTENSION_RUN_START "shim.run_start/1"

/* In the calls stage. It is the same in every process of a run. */
typedef struct shim_run_start {
  uint32_t size;
  int64_t unix_ns;
} shim_run_start;

#endif
