/* Starting and stopping, in the calls stage. */
#ifndef SHIM_CONTROL_H
#define SHIM_CONTROL_H

#include <shim/events.h>

#define SHIM_EXTENSION_CONTROL "shim.control/1"

typedef struct shim_control {
  uint32_t size;
  /* [setup] Makes the instance follow start and stop, beginning in the given state. While it is
   * stopped its hooks are out of every chain and cost nothing; calls it entered still exit. */
  void (*follow)(const shim_host* host, bool recording);
  /* [any-thread] Starts or stops every follower in this process. */
  void (*set_recording)(const shim_host* host, bool recording);
  /* [any-thread] Runs the process hooks over what the run has captured so far, and waits for
   * them. Returns false if they failed. */
  bool (*process_now)(const shim_host* host);
  /* [any-thread] The same with no summary or timeline, for the files that the hooks write. */
  bool (*process_quietly)(const shim_host* host);
  /* [any-thread] As shim_events.read, over what this process has recorded so far. What events point
   * to lasts until this returns. Logs the cause, and returns false, if they cannot be read. */
  bool (*read_own_events)(const shim_host* host, bool (*visit)(void* data, const shim_event* event),
                          void* data);
} shim_control;

#endif
