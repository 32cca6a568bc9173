/* Wrap hooks for the calls of a signal handler that has interrupted a hook. */
#ifndef SHIM_REENTRY_H
#define SHIM_REENTRY_H

#include <shim/plugin.h>

#define SHIM_EXTENSION_REENTRY "shim.reentry/1"

/* In the calls stage. */
typedef struct shim_reentry {
  uint32_t size;
  /* In create. Promises that this instance's SHIM_WRAP hooks may run while their thread is anywhere
   * in any hook, their own included. So they take no lock, and leave no state half changed. Without
   * this, such a call passes the instance by. */
  void (*allow)(const shim_host* host);
} shim_reentry;

#endif
