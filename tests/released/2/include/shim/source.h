/* Where calls come from: generated adapters, runtimes' callbacks, and cooperating libraries. */
#ifndef SHIM_SOURCE_H
#define SHIM_SOURCE_H

#include <dlfcn.h>
#include <shim/call.h>
#include <stdlib.h>

typedef void (*shim_any_function)(void);

/* The start of a function's chain; the rest is the host's. */
typedef struct shim_chain {
  /* [calling-thread] For wrappers: runs the hooks around the binding's call_real. */
  void (*invoke)(const struct shim_chain* chain, void* args, void* result);
} shim_chain;

/* The tie between one function of a source and its chain. Lasts as long as the process. */
typedef struct shim_binding {
  const shim_chain* chain; /* set by the host; null while no plugin wants the function */
  shim_any_function real;  /* set by the host before the wrapper can be reached */
  const shim_function* function;
  /* These two are null for a function that is reported by callbacks. */
  void (*call_real)(void* args, void* result);
  shim_any_function wrapper;
} shim_binding;

static inline const shim_chain* shim_chain_of(const shim_binding* binding) {
  return __atomic_load_n(&binding->chain, __ATOMIC_ACQUIRE);
}

/* What an adapter exports as `shim_adapter_entry`. */
typedef struct shim_adapter {
  uint32_t size;
  uint16_t abi_major;
  uint16_t abi_minor;
  shim_binding* bindings;
  uint64_t binding_count;
  /* [any-thread] Null in an adapter of wrappers. Otherwise its libraries are left as they are, and
   * this runs when one is loaded, before its constructors, and again at each later load of any
   * library. It runs with interception off, and may load libraries itself. */
  void (*notice)(void);
} shim_adapter;

enum shim_api_use {
  SHIM_API_OFF = 0,
  SHIM_API_BY_DEFAULT = 1,
  SHIM_API_NAMED = 2 /* in --api or GeneralSettings.apis */
};

typedef struct shim_table_entry {
  const char* name;
  shim_any_function* slot;
} shim_table_entry;

#define SHIM_MAX_NAMES 16384U

enum shim_entry {
  SHIM_ENTRY_PASSED = 0, /* no hook ran, and the call needs no exit */
  SHIM_ENTRY_OPEN = 1,
  SHIM_ENTRY_ANSWERED = 2 /* a plugin answered a changeable function: skip it, and exit */
};

typedef struct shim_source_host {
  uint32_t size;

  /* [any-thread] Builds the chain of a function that is reported through `enter` and `exit`.
   * A call that two sources report under one API and name counts once. */
  void (*add_function)(shim_binding* binding);
  /* [calling-thread] Runs the enter hooks. Returns a token for `exit`, or 0 if none ran. If the
   * function is changeable, `answered` must not be null, and says whether to skip the call. */
  uint64_t (*enter)(shim_binding* binding, void* args, void* result, bool* answered);
  /* [calling-thread] Runs the exit hooks; calls begun since and still open end as unfinished. */
  void (*exit)(uint64_t token, void* args, void* result);

  /* [any-thread] For a library that calls its own functions through a table: swaps each entry
   * that a plugin wants for the wrapper in the adapter named `api`. */
  void (*wrap_table)(const char* api, const shim_table_entry* entries, uint64_t entry_count);

  /* [any-thread] Starts or stops the plugins that follow start and stop. */
  void (*set_recording)(bool recording);

  /* [any-thread] The binding of a program's own range or counter; see <shim/annotate.h>. The host
   * copies the name and owns the binding, so the caller's library may be unloaded. */
  shim_binding* (*annotation)(const char* name, bool is_counter);

  /* [any-thread] Says which of a parallel job's processes this is. A forked child has no rank. */
  void (*set_rank)(int32_t rank, uint32_t rank_count);

  /* [any-thread] For a message whose id was not known when its call ended: readers give `id`
   * wherever this process recorded `provisional_id`. */
  void (*settle_message)(uint64_t provisional_id, uint64_t id);

  /* [any-thread] For an adapter that a runtime has loaded as its tool. Returns a shim_api_use, and
   * unless that is SHIM_API_OFF, the bindings in the adapter's entry have been added. */
  uint32_t (*open_adapter)(const char* api);

  /* [any-thread] The binding of a function like `model`, which lasts as long as the process, under
   * a name that the program chose. A known name takes no lock. Past SHIM_MAX_NAMES names in a
   * process, new ones all stand for "(other names)", and the report says so. */
  shim_binding* (*named)(const shim_function* model, const char* name);

  /* [signal-safe] The capture's clock, for SHIM_FACT_SINCE. */
  uint64_t (*now)(void);

  /* [any-thread] Names a thread of this process in every output. */
  void (*name_thread)(uint32_t thread_id, const char* name);

  /* [any-thread] A line on standard error and in the report. */
  void (*warn)(const char* message);

  /* [signal-safe] As in shim_host. `enter` and `exit` do nothing between them. */
  uintptr_t (*guard_enter)(void);
  void (*guard_leave)(uintptr_t token);

  /* The rest is since ABI 1.1. */

  /* [calling-thread] As `enter`, but faster, and for a call that has a place on the stack: the
   * stack pointer of its function, or an address between that and its caller's. A longjmp to an
   * outer frame ends the call as unfinished. `key` is any address but null, by which the source
   * will know the call. Returns a shim_entry. */
  uint32_t (*enter_at)(shim_binding* binding, void* args, void* result, uintptr_t place,
                       const void* key);
  /* [calling-thread] As `exit`, for the thread's innermost open call with that key, if any. */
  void (*exit_at)(const void* key, void* args, void* result);
  /* [calling-thread] Ends the thread's calls whose place is below the address, as unfinished. */
  void (*abandon_below)(uintptr_t address);

  /* [any-thread] As in shim_host. */
  const void* (*find_extension)(const char* name);
} shim_source_host;

/* libshim.so exports this as `shim_attach`. Null if profiling is off or the major differs. */
typedef const shim_source_host* (*shim_attach_function)(uint32_t abi_major);

#ifndef __USE_GNU
char* secure_getenv(const char* name);
#endif

/* Never in a privileged process, whose environment is another user's. */
static inline bool shim_is_requested(void) {
  const char* disable = secure_getenv("HABANA_SHIM_DISABLE");
  const char* profile = secure_getenv("HABANA_PROFILE");
  const char* config = secure_getenv("HABANA_PROF_CONFIG");
  if (disable != NULL && strcmp(disable, "1") == 0) {
    return false;
  }
  return (profile != NULL && profile[0] != '\0' && strcmp(profile, "0") != 0) ||
         (config != NULL && config[0] != '\0') || secure_getenv("SHIM_PLAN") != NULL;
}

/* [any-thread] The host, or null when the program is not being profiled. If the environment asks
 * for profiling and no libshim.so is loaded yet, this loads `library`, a path or a soname. */
static inline const shim_source_host* shim_connect(const char* library) {
  if (!shim_is_requested()) {
    return NULL;
  }
  void* handle = dlopen("libshim.so", RTLD_NOW | RTLD_NOLOAD);
  if (handle == NULL) {
    handle = dlopen(library, RTLD_NOW | RTLD_GLOBAL);
  }
  void* symbol = handle == NULL ? NULL : dlsym(handle, "shim_attach");
  shim_attach_function attach = NULL;
  memcpy(&attach, &symbol, sizeof attach);
  return attach == NULL ? NULL : attach(SHIM_ABI_MAJOR);
}

#endif
