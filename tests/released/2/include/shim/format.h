/* Exporters and importers. C++ plugins use <shim/format.hpp>.
 *
 * A plugin's scheme declares its formats, which gives it one more stage. For each file, shim_ctl
 * creates an instance in that stage, runs the table that it has offered under the format's name,
 * and destroys it. A plugin that has only formats names no stage: SHIM_PLUGIN_HEADER(0).
 *
 * To give up, call shim_host.fail with the cause; the host adds the file, the line and the plugin.
 * From then on, the services below do nothing and return zero. They are for the thread that runs
 * the table, until that returns. Of the host's extensions, this stage has only the [setup] services
 * of shim_events, and an analysis gets no events. */
#ifndef SHIM_FORMAT_H
#define SHIM_FORMAT_H

#include <shim/events.h>

#define SHIM_STAGE_FORMATS 4U /* as in shim_host.stage */

/* The names for shim_host.offer_extension, as in SHIM_EXPORTER "speedscope". */
#define SHIM_EXPORTER "shim.exporter/1:"
#define SHIM_IMPORTER "shim.importer/1:"

typedef struct shim_export shim_export;

/* One file to be written. Nothing of it appears unless the exporter returns without failing. */
struct shim_export {
  uint32_t size;
  /* Valid until the next call. Reading may add to its warnings. */
  const shim_run* (*run)(const shim_export* file);
  /* Streams the chosen events, as shim_events.read does. `take` returns whether the format has a
   * place for the event. It may be done again, and the last reading is the one that is counted. */
  void (*read)(const shim_export* file, bool (*take)(void* data, const shim_event* event),
               void* data);
  /* Buffered. The host compresses a file whose name ends in ".gz". */
  void (*write)(const shim_export* file, const void* bytes, size_t count);
};

typedef struct shim_exporter {
  uint32_t size;
  void* data;
  void (*write_file)(void* data, const shim_export* file);
} shim_exporter;

typedef struct shim_line {
  const char* text; /* without its LF, CRLF or CR, or a BOM; a NUL follows it */
  size_t length;
  bool is_ended; /* false for a last line with no ending, which may be cut short */
} shim_line;

typedef struct shim_import shim_import;

/* One file to be read. The host copies whatever it is given.
 *
 * Times are nanoseconds on the file's own clock, from 0 to 2^62. The earliest becomes the run's
 * start, which is taken for a date if it is one since September 2001, counted from 1970. */
struct shim_import {
  uint32_t size;
  const char* path; /* for a library that opens files itself */

  /* The next bytes, unpacked if the file is gzipped. Fewer than `count` only at its end. */
  size_t (*read)(const shim_import* file, void* bytes, size_t count);
  /* The next line, valid until the next reading. False at the end. */
  bool (*read_line)(const shim_import* file, shim_line* line);
  /* The line that a failure names, from 1; 0 for none. `read_line` sets it too. */
  void (*set_line)(const shim_import* file, uint64_t number);

  /* For the report's warnings: what is left out, or is not as it should be. */
  void (*warn)(const shim_import* file, const char* message);
  /* Counts events that the file's maker has lost. */
  void (*add_lost)(const shim_import* file, uint64_t count);

  const shim_process* (*add_process)(const shim_import* file, uint32_t pid, const char* command);
  /* Takes a changed copy of a process. These members count: host_name, command, rank, rank_count,
   * parent (an earlier process), start_ns, end_ns, cpu_ns, peak_bytes, exit_status, exit_signal.
   * Left at -1, start_ns becomes the time of its first event. If one process alone has no parent,
   * its exit is the run's. */
  void (*update_process)(const shim_import* file, const shim_process* changed);

  /* A thread, a lane or a device's lane; the same again for the same description. These members
   * count: process, name, thread_id, flags, device, model, unit. Null strings are empty. */
  const shim_track* (*add_track)(const shim_import* file, const shim_track* description);

  /* `traits` are those of <shim/traits.h>, or 0. An API and a name keep their first traits. */
  const shim_name* (*add_name)(const shim_import* file, const char* api, const char* name,
                               uint64_t traits);

  /* A call, span, instant or counter, in any order. These members count: type, kind, name, track,
   * start_ns, duration_ns, value, attributes, flows and SHIM_EVENT_UNFINISHED. With a negative
   * duration it is unfinished, and lasts until the trace ends. The host nests a track's calls by
   * their times, and works out depths, callers and self times. */
  void (*add_event)(const shim_import* file, const shim_event* event);
};

typedef struct shim_importer {
  uint32_t size;
  void* data;
  void (*read_file)(void* data, const shim_import* file);
} shim_importer;

#endif
