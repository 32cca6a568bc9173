/* What a plugin exports, and what its host offers. C++ plugins use <shim/plugin.hpp>. */
#ifndef SHIM_PLUGIN_H
#define SHIM_PLUGIN_H

#include <shim/call.h>

/* Where an instance lives. A plugin with both stages is created once in each, and the two
 * instances share nothing but the capture. */
enum shim_stage {
  SHIM_STAGE_CALLS = 1,   /* inside each process of the program */
  SHIM_STAGE_PROCESS = 2, /* inside shim_ctl, over a finished capture */
  SHIM_STAGE_CHECK = 8    /* has no instance; see shim_plugin.check */
};

enum shim_setting_type {
  SHIM_SETTING_BOOLEAN = 0,
  SHIM_SETTING_INTEGER = 1,
  SHIM_SETTING_NUMBER = 2,
  SHIM_SETTING_STRING = 3, /* also a choice */
  SHIM_SETTING_LIST = 4,
  SHIM_SETTING_OBJECT = 5 /* a map, or one item of a list of objects */
};

/* The validated value of one scheme field, or its default. Lasts as long as the instance. */
typedef struct shim_setting {
  uint32_t size;
  uint32_t type;            /* shim_setting_type */
  int64_t integer;          /* an integer, or a boolean as 0 or 1 */
  double number;            /* a number or an integer */
  const char* string;       /* a string, or a list's items joined by commas; otherwise empty */
  const char* const* items; /* a list's strings, or an object's keys */
  uint64_t item_count;
  /* Since ABI 1.1: a list's items or an object's values, item_count of them. */
  const struct shim_setting* const* values;
} shim_setting;

/* [calling-thread] Calls that a hook makes are not intercepted. */
typedef void (*shim_hook)(void* data, shim_call* call, shim_slot* slot);

typedef struct shim_hooks {
  shim_hook enter; /* may be null */
  shim_hook exit;  /* may be null; runs once for every call entered, also an unfinished one */
  void* data;
} shim_hooks;

enum shim_subscription_flag {
  /* If a signal handler jumps out of the exit hook, it runs again for an unfinished call. */
  SHIM_REPEAT_INTERRUPTED_EXIT = 1,
  /* The hooks run even while their instance is stopped; see shim_control.follow. */
  SHIM_RUN_WHILE_STOPPED = 2,
  /* The enter hook runs also for the calls that plugins and the host make, its own included, since
   * they may release what the program acquired. Such a call has no thread_memory and no exit hook,
   * and cannot be answered. */
  SHIM_ENTER_HIDDEN_CALLS = 4,
  /* It also matches the functions with SHIM_FUNCTION_INTERNAL, such as stdio's refills and flushes.
   * Their hooks must not use that part of the library. */
  SHIM_INTERNAL_CALLS = 8,
  /* Since ABI 1.1. The enter hook takes the place of the rest of the chain, which it may run with
   * shim_call.proceed. If it never does, it has answered the call. It passes over functions that
   * are not changeable or are reported by callbacks. Only such hooks run in a child of vfork. */
  SHIM_WRAP = 16,
  /* The hooks change no argument, so the host need not keep a copy for the plugins further out. */
  SHIM_LEAVES_ARGUMENTS = 32
};

typedef struct shim_subscription {
  uint32_t size;
  /* Comma-separated globs, such as "cl*,!clGet*". A name matches if it fits no glob that starts
   * with '!', and fits another or there is no other. Null and "" match every name. */
  const char* apis;
  const char* functions;
  shim_hooks hooks;
  /* [any-thread] Optional. Runs once for each matching function before its first call, one at a
   * time. It may replace the copy of `hooks` for that function, or return false to pass it over.
   * `function_id` is small, above zero, and names the function to the record writer. */
  bool (*prepare)(const shim_function* function, uint32_t function_id, shim_hooks* hooks);
  uint32_t flags; /* shim_subscription_flag */
} shim_subscription;

typedef struct shim_thread_state {
  uint32_t size;
  uint32_t byte_size; /* the state is zeroed, and aligned to 16 bytes */
  void* data;
  /* [calling-thread] Optional. Before a thread's first hook, and again in a forked child. */
  void (*start)(void* data, void* state);
  /* [calling-thread] Optional. When the thread ends; not for those that end with the process. */
  void (*end)(void* data, void* state);
} shim_thread_state;

typedef struct shim_host shim_host;

/* One instance's view of the host. It and all that it points to outlast the instance. */
struct shim_host {
  uint32_t size;
  uint16_t abi_major;
  uint16_t abi_minor;
  uint32_t stage; /* one shim_stage */
  const char* instance_name;
  /* Absolute; exists from the first hook on. When the run ends, the folder may be moved, or removed
   * if nothing was written there. */
  const char* run_directory;

  /* [any-thread] The field at a dotted path, or null if the scheme has none. The run's own
   * settings are there too, as in "GeneralSettings.session". */
  const shim_setting* (*setting)(const shim_host* host, const char* path);

  /* [setup] Copies the subscription. An instance's subscriptions nest in the order made. */
  void (*subscribe)(const shim_host* host, const shim_subscription* subscription);

  /* [setup] Reserves state for every thread. Returns its offset in shim_call.thread_memory. */
  uint32_t (*add_thread_state)(const shim_host* host, const shim_thread_state* state);

  /* [signal-safe] Prints one line on the run's standard error, behind the instance's name. If the
   * program has closed or redirected that, the line is kept and shown when the run ends. */
  void (*log)(const shim_host* host, const char* message);

  /* [any-thread] Disables the instance, with one message that also goes into the report. Hooks
   * that are running finish; no other callback follows. */
  void (*fail)(const shim_host* host, const char* message);

  /* [any-thread] The table offered under that name, or null. The host's own are there from the
   * beginning, and those of other plugins from `start` on. */
  const void* (*find_extension)(const shim_host* host, const char* name);

  /* [setup] Offers a table that lasts as long as the instance, under a name such as
   * "acme.cache/1". Returns false if the name is taken. */
  bool (*offer_extension)(const shim_host* host, const char* name, const void* table);

  /* [signal-safe] Between these, the thread's calls are not intercepted. For a plugin's own
   * threads and for callbacks from drivers. They nest; pass `leave` what `enter` returned. */
  uintptr_t (*guard_enter)(const shim_host* host);
  void (*guard_leave)(const shim_host* host, uintptr_t token);

  /* [signal-safe] Appends the text and a newline to a file, in one write, keeping no descriptor
   * and raising no signal. A null path means where `log` goes. Returns false and sets errno. */
  bool (*write_line)(const shim_host* host, const char* path, const char* text, size_t length);

  /* [signal-safe] Since ABI 1.1. Where the address of an adapter's real function is kept, for as
   * long as the process lives. Null until its library is loaded, which is after `start`. The
   * address itself is null if the library lacks the function. */
  void (*const* (*real)(const shim_host* host, const char* api, const char* name))(void);

  /* Since ABI 1.1, and only in shim_plugin.check: refuses the settings. `path` is the field at
   * fault, as in "rules[2].from", or null. */
  void (*reject)(const shim_host* host, const char* path, const char* message);
};

/* Every callback but `create` may be null. All of them run with interception off. */
typedef struct shim_plugin {
  uint32_t size;
  uint16_t abi_major;
  uint16_t abi_minor;
  uint32_t stages; /* an OR of shim_stage; read from the file, so it must be a constant */

  /* [setup] Makes an instance and returns its `self`. To refuse, call host->fail. In the program
   * this runs before main, and possibly before the constructors of the program's libraries. */
  void* (*create)(const shim_host* host);
  /* [any-thread] After every instance of the chain is created, and before any hook. */
  void (*start)(void* self);
  /* [any-thread] Just before the hooks of an instance that follows start and stop go on or off. */
  void (*recording_changed)(void* self, bool recording);
  /* [calling-thread] In the child, which has this one thread and a capture of its own. */
  void (*after_fork)(void* self);
  /* [any-thread] At exit, but not at _exit, exec or a crash. Other threads and destructors may
   * still cause hooks afterwards, so keep what hooks need in the instance and not in statics. */
  void (*finish)(void* self);
  /* [process-hook] Works on the capture, through the extensions of <shim/events.h>. */
  void (*process)(void* self);
  /* [any-thread] Frees the instance. In a program, only after an attach; see <shim/attach.h>. */
  void (*destroy)(void* self);
  /* Since ABI 1.1, with SHIM_STAGE_CHECK. Looks at the settings as a whole, once each fits its
   * field, wherever a configuration is validated. It uses only the host's `setting` and `reject`.
   */
  void (*check)(const shim_host* host);
} shim_plugin;

/* Defines the plugin's one export:
 *   SHIM_PLUGIN_ENTRY = {SHIM_PLUGIN_HEADER(SHIM_STAGE_CALLS), .create = create}; */
#define SHIM_PLUGIN_ENTRY                                      \
  SHIM_EXTERN SHIM_EXPORT const shim_plugin shim_plugin_entry; \
  __attribute__((section(".shim_plugin"))) const shim_plugin shim_plugin_entry

#define SHIM_PLUGIN_HEADER(stage_set)                                                    \
  .size = sizeof(shim_plugin), .abi_major = SHIM_ABI_MAJOR, .abi_minor = SHIM_ABI_MINOR, \
  .stages = (stage_set)

#endif
