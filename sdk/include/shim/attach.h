/* For plugins that `shim_ctl attach` has put into a process. Only they find this extension.
 *
 * Such an instance is created while the program's threads run. It may see the release of what it
 * never saw acquired. Its `finish` runs when Shim detaches, and calls that are open then still get
 * their exit hooks until the next attach. Some later attach ends its threads' states, all from one
 * thread, and calls its `destroy`. The `start` of shim_threads.watch runs in a signal handler for
 * the threads that were there already. */
#ifndef SHIM_ATTACH_H
#define SHIM_ATTACH_H

#include <shim/plugin.h>

#define SHIM_EXTENSION_ATTACH "shim.attach/1"

typedef struct shim_attachment {
  uint32_t size;
  /* [signal-safe] For a plugin that has given its address to a driver or a thread, and cannot take
   * it back: no instance of this attach is ever destroyed. */
  void (*keep)(const shim_host* host);
} shim_attachment;

/* [any-thread] As `keep`, and nothing in a process that Shim has started. */
static inline void shim_keep_instance(const shim_host* host) {
  const void* table = host->find_extension(host, SHIM_EXTENSION_ATTACH);
  if (table != NULL) {
    ((const shim_attachment*)table)->keep(host);
  }
}

#endif
