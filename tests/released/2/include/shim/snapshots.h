/* Flight recorders and snapshots, since ABI 1.1. See docs/flight-recorder.md. */
#ifndef SHIM_SNAPSHOTS_H
#define SHIM_SNAPSHOTS_H

#include <shim/plugin.h>

#define SHIM_EXTENSION_SNAPSHOTS "shim.snapshots/1"

/* For the calls stage. */
typedef struct shim_snapshots {
  uint32_t size;
  /* [signal-safe] Saves what the run has recorded into its folder, and returns when that is done.
   * Reports of the snapshot show `cause`. Returns false if it failed, which the run's report says,
   * or if GeneralSettings.snapshots allows none now, which is quick. */
  bool (*save)(const shim_host* host, const char* cause);
} shim_snapshots;

/* The process stage gets two instants from the host, which these attributes tell apart. */
#define SHIM_KEY_SNAPSHOT_CAUSE "snapshot cause" /* at the end of a snapshot */
/* At shim_process.kept_from_ns: how many earlier events are gone without being in any totals. */
#define SHIM_KEY_DROPPED_EVENTS "dropped events"

#endif
