/* For plugins and adapters that `shim_ctl attach` has put into a process. Only they find this
 * extension.
 *
 * Such an instance is created while the program's threads run. It may see the release of what it
 * never saw acquired. Its `finish` runs when Shim detaches, and calls that are open then still get
 * their exit hooks until the next attach. The attach after that one ends its threads' states, all
 * from one thread, and calls its `destroy`, unless the instance is kept or a call still needs it.
 * Its library is never unloaded, and a function's description lasts until `destroy` has returned.
 * The `start` of shim_threads.watch runs in a signal handler for threads that were there already.
 */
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

/* An adapter that has a `notice` is attached only if it exports this function. It runs when Shim
 * leaves, perhaps more than once, and must make the adapter let go of its runtime. With `is_locked`
 * no library is loaded or unloaded meanwhile. Without, it may do only what a signal handler may; a
 * forked child, or a process whose shim_ctl is gone, gets only that call.
 * Each attach that wants the adapter runs `notice` again, on any thread and while the others run.
 * There the host comes from dlsym(RTLD_DEFAULT, "shim_attach"), and not from shim_connect. */
SHIM_EXTERN SHIM_EXPORT void shim_adapter_leave(bool is_locked);

#endif
