/* For the adapter of an interpreter: its functions as frames of stacks, and as calls. */
#ifndef SHIM_SCRIPTS_H
#define SHIM_SCRIPTS_H

#include <shim/report.h>

/* Traits that may come with SHIM_TRAIT_FRAME. The function came with the interpreter or with an
 * installed package, so a ranking charges its time to the program's function that called it. */
#define SHIM_TRAIT_LIBRARY_FRAME (1ULL << 40)
/* With that: it waits or loads code, so its time is charged to nobody. */
#define SHIM_TRAIT_UNCHARGED_FRAME (1ULL << 41)

/* From shim_source_host.find_extension. */
#define SHIM_EXTENSION_SCRIPTS "shim.scripts/1"

typedef struct shim_script_frame {
  uint32_t size;
  uint32_t flags; /* SHIM_FRAME_LIBRARY or 0 */
  /* An address within the native frame that runs this one. With 0, it is the next of the
   * interpreter's. */
  uintptr_t place;
  /* The host copies them. They need no terminator. */
  const char* function;
  const char* file;
  uint32_t function_bytes;
  uint32_t file_bytes;
  uint32_t line;
  /* 0, or a hash that no frame with other texts, flags or line ever has. See `add_again`. */
  uint64_t key;
} shim_script_frame;

/* One look at one thread. */
typedef struct shim_script_walk {
  uint32_t size;
  /* 0 for the calling thread. Otherwise the pthread_t of one that is asleep and may wake at any
   * moment; the caller is then a thread that libc does not know. */
  uintptr_t thread;
  /* Copies memory. False if it is not there. */
  bool (*read)(struct shim_script_walk* walk, uintptr_t address, void* to, size_t bytes);
  /* Takes the frames, innermost first. False if it wants no more. */
  bool (*add)(struct shim_script_walk* walk, const shim_script_frame* frame);
  /* Takes the frame that `add` was once given with that key. If false, call `add`. */
  bool (*add_again)(struct shim_script_walk* walk, uint64_t key, uintptr_t place);
} shim_script_walk;

/* Both functions must work in a signal handler that has struck anywhere, on any thread. */
typedef struct shim_script_source {
  uint32_t size;
  void (*walk)(shim_script_walk* walk);
  /* Whether that code is left out of a stack to which this source has added frames. */
  bool (*is_interpreter)(uintptr_t address);
} shim_script_source;

typedef struct shim_scripts {
  uint32_t size;
  /* [any-thread] From now on, every stack of <shim/stack.h> has the source's frames among the
   * native ones. It must last as long as the process. False if there are four sources already. */
  bool (*add_source)(const shim_script_source* source);
  /* [signal-safe] Adds to the report's list of what was not seen. */
  void (*note_unseen)(const shim_unseen* unseen);
} shim_scripts;

#endif
