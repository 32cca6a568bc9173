/* Analysing a run while its program still runs. Since ABI 1.1.
 *
 * A plugin allows it with "analyses_early": true in its scheme. Each of its analyses must then have
 * `save` and `load`; see shim_analysis in <shim/events.h>.
 *
 * `shim_ctl run` may then make a further instance of it, in a process of its own, which can end at
 * any moment. That instance is created and started, its analyses get parts and events, and their
 * wholes are saved. It gets no `settle`, no process hook and no `destroy`, and what it prints is
 * lost. When the program has ended, the usual instance loads what was saved, and is given the
 * events of the other processes only.
 *
 * The early instance's shim_run has the occasion below and no processes. Events are exactly as a
 * later reading gives them. Of an event's shim_process, these hold: `index`, `pid`, `parent_pid`,
 * `host_name`, `command`, `rank`, `rank_count`, `kept_from_ns` and SHIM_PROCESS_HAS_ALL_BYTES. To
 * use any other member, keep the pointer and read it in the process hook.
 *
 * The host uses early work only if all that has proved true, and if the run has no ranks, windows,
 * filter or flight recorder. Otherwise the usual instance gets every event. */
#ifndef SHIM_EARLY_H
#define SHIM_EARLY_H

#include <shim/events.h>

/* A further shim_occasion. */
#define SHIM_OCCASION_EARLY 3U

#endif
