/* The extensions of the process stage: reading events, adding to them, and reporting.
 * Strings are whatever bytes the program used, and need not be UTF-8. Those in events last for the
 * whole stage, and equal ones have one address. */
#ifndef SHIM_EVENTS_H
#define SHIM_EVENTS_H

#include <shim/plugin.h>
#include <shim/record.h>
#include <shim/report.h>

enum shim_process_flag {
  SHIM_PROCESS_HAS_ALL_BYTES = 1, /* see shim_capture.claim_all_bytes */
  SHIM_PROCESS_HAS_KERNEL_BYTES = 2,
  SHIM_PROCESS_ATTACHED =
      4 /* it was running before Shim came, so what it began by then is unseen */
};

/* Processes, tracks and names last for the whole process stage. Their indexes count from 0. */
typedef struct shim_process {
  uint32_t size;
  uint32_t index;
  uint32_t pid; /* a process that calls exec appears once for each program */
  uint32_t parent_pid;
  const char* host_name;
  const char* command;
  const char* const* apis; /* those whose library it loaded, and which some plugin hooked */
  uint64_t api_count;
  int32_t rank; /* in its parallel job, as in MPI_COMM_WORLD; -1 for none */
  uint32_t rank_count;
  /* The time that Shim and the plugins took from its most burdened thread; 0 if it is not known. */
  int64_t profiling_ns;
  uint32_t flags; /* shim_process_flag */
  /* What it read and wrote as the kernel counts that, or somewhat less. */
  uint64_t kernel_read_bytes;
  uint64_t kernel_written_bytes;
  /* The program that it replaced, which has the same pid, or else the one that started it. That may
   * have no capture; see shim_run.all_processes. Null if it is not known. */
  const struct shim_process* parent;
  int64_t start_ns; /* as in shim_event; the first may begin a little before 0 */
  /* These three are -1 where they are not known. They leave out the process's other programs. */
  int64_t end_ns;
  int64_t cpu_ns;     /* user and system time, without its children's */
  int64_t peak_bytes; /* of resident memory */
  /* How it ended, as in shim_run. */
  int32_t exit_status;
  const char* exit_signal;
  /* Where a flight recorder has dropped its earlier events, when the kept ones begin; or else 0. */
  int64_t kept_from_ns;
} shim_process;

/* A thread or a named lane, as one plugin instance recorded it. */
typedef struct shim_track {
  uint32_t size;
  uint32_t index;
  const shim_process* process;
  const char* name;
  const char* recorder;
  uint32_t thread_id; /* 0 for a lane */
  uint32_t flags;     /* shim_track_flag */
  /* As in shim_lane, and empty unless it is a device's. */
  const char* device;
  const char* model;
  const char* unit;
} shim_track;

typedef struct shim_name {
  uint32_t size;
  uint32_t index;
  const char* api; /* for an event that is not a call, its recorder */
  const char* name;
  uint64_t traits; /* see <shim/traits.h> */
  /* Where the function is defined, or empty and 0. Names may differ in nothing else. */
  const char* file;
  uint32_t line;
} shim_name;

typedef struct shim_attribute {
  const char* key;
  const char* text; /* null for a number */
  int64_t number;
} shim_attribute;

/* One end of an arrow between events. Within a run, equal ids are the same flow. */
typedef struct shim_flow {
  uint64_t id;
  const char* name; /* null where the flow starts */
} shim_flow;

typedef struct shim_repeat {
  int64_t start_ns;
  int64_t duration_ns;
} shim_repeat;

/* A call that is still open around another. */
typedef struct shim_caller {
  const shim_name* name;
  int64_t start_ns;
} shim_caller;

/* A program or library, as it was when a stack was recorded in it. */
typedef struct shim_module {
  uint32_t size;
  uint32_t index;
  const char* path;
  bool is_unchanged; /* the file at that path is still the one that ran */
} shim_module;

enum shim_frame_flag {
  /* A function that an interpreter runs, or that was compiled while the program ran. It has no
   * module, and its address means nothing. */
  SHIM_FRAME_SCRIPT = 1,
  SHIM_FRAME_LIBRARY = 2 /* with that: it came with the interpreter, or with an installed package */
};

/* One function in a stack. Frames last for the whole process stage, and stacks share them: equal
 * stacks have one address, also in different processes. Their indexes count from 0. */
typedef struct shim_frame {
  uint32_t size;
  uint32_t index;
  const struct shim_frame* caller; /* null for the outermost */
  const char* function;            /* demangled; without a symbol, as in "libz.so.1+0x3f20" */
  const char* file;                /* empty without debug information */
  uint32_t line;
  bool is_inlined;           /* into its caller, which has the same address */
  const shim_module* module; /* null for code that is in no file */
  /* A byte of the instruction that was running or calling, as the module's symbols count. */
  uint64_t address;
  uint32_t flags; /* since ABI 1.1; shim_frame_flag */
} shim_frame;

typedef struct shim_bucket {
  int64_t duration_ns;
  uint64_t calls;
} shim_bucket;

/* A totals event with no calls is a share of the one with its name. Its attributes are "calls",
 * "self_ns" and "errors", and where they apply "file", "from_file", "bytes", "mapped_bytes" and
 * "stream_bytes". */
typedef struct shim_totals {
  uint32_t size;
  uint32_t bucket_count;
  const shim_bucket* buckets; /* the finished calls, each within 0.8% of its duration */
  uint64_t unfinished_calls;
  int64_t min_ns;
  int64_t max_ns;
} shim_totals;

#define SHIM_GROUP_LONGEST_NS 1000000

/* Since ABI 1.1; see shim_analysis.add_groups. Finished calls of one function, each shorter than
 * SHIM_GROUP_LONGEST_NS, with no children, flows, messages or stack. They differ only in their
 * times and in attributes that are numbers, and those have the same highest bit in each call. Their
 * event is the first of them, except that its two durations and those numbers are sums. */
typedef struct shim_group {
  uint32_t size;
  uint32_t bucket_count;
  const shim_bucket* buckets; /* every call by its exact duration, in no order */
  uint64_t calls;
  shim_repeat last;
} shim_group;

enum shim_event_flag {
  SHIM_EVENT_UNFINISHED = 1, /* it never returned; it ends where the capture loses sight of it */
  SHIM_EVENT_RECURSIVE = 2   /* it lies within a call of the same function */
};

typedef struct shim_event {
  uint32_t size;
  uint16_t type;  /* shim_event_type */
  uint16_t kind;  /* shim_kind */
  uint32_t flags; /* shim_event_flag */
  uint32_t depth;
  const shim_name* name;
  const shim_track* track;
  int64_t start_ns; /* since shim_run.start_unix_ns */
  int64_t duration_ns;
  int64_t self_ns; /* the duration less that of its direct children */
  double value;    /* of a counter */
  const shim_attribute* attributes;
  uint64_t attribute_count;
  const shim_totals* totals; /* of a totals event, whose two durations are sums */
  const shim_flow* flows;
  uint64_t flow_count;
  /* Each that is sent or received is also among the flows, whose ends are named "message". */
  const shim_message* messages;
  uint64_t message_count;
  /* Only from shim_events.read_grouped: the calls that follow this one and differ only in time. */
  const shim_repeat* repeats;
  uint64_t repeat_count;
  /* Of a call: those that it was made within, outermost first. A filter does not shorten this. */
  const shim_caller* callers;
  uint64_t caller_count;
  const shim_frame* stack; /* the innermost frame, or null; see <shim/stack.h> */
  const shim_group* group; /* since ABI 1.1; null but in shim_analysis.add_groups */
} shim_event;

/* What a call has sent, received or given to a collective. The calls that complete a send or a
 * collective add nothing, so that sums count each byte once on each side. */
static inline uint64_t shim_message_bytes(const shim_event* event) {
  uint64_t bytes = 0;
  for (uint64_t index = 0; index < event->message_count; ++index) {
    const shim_message* message = &event->messages[index];
    if (message->role != SHIM_MESSAGE_SEND_DONE && message->role != SHIM_MESSAGE_COLLECTIVE_DONE) {
      bytes += message->bytes;
    }
  }
  return bytes;
}

/* Why the process hooks are running. Files that belong to the run are for the last two. */
enum shim_occasion {
  SHIM_OCCASION_STORED = 0, /* someone asks about a stored run, or another tool's trace */
  SHIM_OCCASION_RUN_ENDED = 1,
  SHIM_OCCASION_REQUESTED = 2 /* by shim_control.process_now, while the program runs */
};

typedef struct shim_run {
  uint32_t size;
  uint32_t process_count;
  int64_t start_unix_ns;
  uint64_t lost_events;
  /* What else bears on trust: damage, limits reached, plugins that failed. */
  const char* const* warnings;
  uint64_t warning_count;
  const shim_process* const* processes;
  uint32_t occasion; /* shim_occasion */
  /* How many hosts' clocks timed it, and about how far one may be from the first after they were
   * aligned by messages. -1 if some had only their system clocks to go by. */
  uint32_t clock_count;
  int64_t clock_error_ns;
  /* The user's flags that leave events out or cut them, such as "--rank 0"; empty for none. */
  const char* filter;
  /* The stretch that was observed: up to the last process's end, and within the filter. Where a
   * trace does not tell its end, the two are equal and the last event must. */
  int64_t from_ns;
  int64_t to_ns;
  /* Whether the filter drops events by name, thread or length, so that a gap may be none. */
  bool has_holes;
  /* How the program ended: a status or -1, and a signal such as "SIGSEGV" or an empty string. */
  int32_t exit_status;
  const char* exit_signal;
  const shim_unseen* unseen;
  uint64_t unseen_count;
  int64_t totals_from_ns; /* when the first capture became full, or -1 */
  /* By index: `processes`, and then those that have no capture and so no events. */
  const shim_process* const* all_processes;
  uint64_t all_process_count;
  /* The stretches that were recorded, in order; see <shim/windows.h>. None means the whole run. */
  const struct shim_window* const* windows;
  uint64_t window_count;
} shim_run;

enum shim_file_flag {
  SHIM_FILE_HOST = 1,   /* with the events that are not on a device's track */
  SHIM_FILE_DEVICE = 2, /* with those that are */
  SHIM_FILE_RAW = 4     /* an archive that holds no timeline */
};

/* Some of a run's events, to be written in one of the formats of `shim_ctl export`. */
typedef struct shim_file {
  uint32_t size;
  uint32_t flags; /* shim_file_flag */
  const char* format;
  const char* path;            /* missing folders are made */
  const shim_process* process; /* null for all */
  /* If this is not 0: only device events whose SHIM_KEY_WINDOW it is, and only host events that
   * overlap the time from `from_ns` to `to_ns`. */
  int64_t window;
  int64_t from_ns;
  int64_t to_ns;
  /* Paths of files that an archive holds too, under their last two components. */
  const char* const* attachments;
  uint64_t attachment_count;
} shim_file;

enum shim_analysis_flag {
  SHIM_ANALYSIS_GROUPED =
      1 /* it takes events with repeats, as shim_events.read_grouped gives them */
};

struct shim_saved;

/* Takes every event in the one pass that all plugins share, before its plugin's process hook. */
typedef struct shim_analysis {
  uint32_t size;
  uint32_t flags; /* shim_analysis_flag */
  void* whole;
  /* [any-thread] `part` is `whole`, or one from `begin_part`. Events are as from shim_events.read.
   */
  void (*add)(void* part, const shim_event* event);
  /* Both or neither. With them, the host may give different processes to different parts, each on a
   * thread of its own. So `add` must touch only its part, and call only `log` and `fail` of the
   * host. The same run and number of threads are always dealt out in the same way.
   * For a plugin with an analysis, the order of the indexes of names, tracks and frames may differ
   * from one report to the next. Only the tracks of one process keep theirs. */
  void* (*begin_part)(void* whole);
  void (*merge)(void* whole, void* part); /* also frees the part */
  /* Both or neither, and only with `merge`; see <shim/saving.h>. With them, a stored run need not
   * be read again, and several hosts can share the reading. `save` may be given the whole or a
   * part, which may hold others that were merged into it, and which stays in use. `load` is given a
   * new part, which is then only merged. The whole may take derived events after that. What is
   * saved must follow from the events, the settings and shim_run without its `occasion`. If either
   * cannot go on, it calls shim_host.fail. */
  void (*save)(void* part, const struct shim_saved* to);
  void (*load)(void* part, const struct shim_saved* from);
  /* [any-thread] Optional, and under the rules of `add`. The part's processes have been read to
   * their ends, so it may work out what needs only them, and have less to merge and save. It may
   * come again after a merge. With `has_all`, it has had every process of the run. */
  void (*settle)(void* part, bool has_all);
  /* If this is 0, what was saved is used only where shim_report.wants has the same answers. Or else
   * it has a bit for each thing that is gathered, and what was saved with more bits is used too. */
  uint64_t contents;
  /* [any-thread] Optional, and many times faster than `add`. It is offered a stretch of a thread's
   * calls that have the same callers and no other event between them, as events with a `group`, in
   * order of their first calls. If it returns false, `add` gets those calls as usual. */
  bool (*add_groups)(void* part, const shim_event* const* groups, uint64_t count);
} shim_analysis;

#define SHIM_EXTENSION_EVENTS "shim.events/1"

typedef struct shim_events {
  uint32_t size;
  /* [setup] and [process-hook] Valid until the next use of this extension. */
  const shim_run* (*run)(const shim_host* host);
  /* [process-hook] Streams every event to `visit` until that returns false. A thread's calls come
   * in the order in which they ended. The event is valid only during `visit`. */
  void (*read)(const shim_host* host, bool (*visit)(void* data, const shim_event* event),
               void* data);
  /* [process-hook] Copies a derived span, instant or counter onto the named lane. Later plugins
   * and the timeline see it. `event->name` is ignored, and `event->track`, which may be null,
   * only gives the process and the device. */
  void (*add)(const shim_host* host, const char* lane, const char* name, const shim_event* event);
  /* [process-hook] Writes the events as `shim_ctl export` does. Logs the cause of a failure. */
  bool (*export_to)(const shim_host* host, const char* format, const char* path);
  /* [process-hook] Copies the request. All such files are written in one pass after the last
   * process hook, so they hold every plugin's derived events, and before any `destroy`. The report
   * names them, or says why one could not be written. */
  void (*write_later)(const shim_host* host, const shim_file* file);
  /* [process-hook] As `read`, but a finished outermost call with no children, attributes, flows or
   * messages may bring its like as `repeats`. That is several times faster for polling loops. */
  void (*read_grouped)(const shim_host* host, bool (*visit)(void* data, const shim_event* event),
                       void* data);
  /* [setup] Since ABI 1.1. Copies the analysis. It also gets what earlier plugins derive. */
  void (*analyse)(const shim_host* host, const shim_analysis* analysis);
} shim_events;

#endif
