/* Call stacks, in the calls stage. The program needs no frame pointers and no recompiling. Names,
 * inlined functions and source lines are found afterwards, and come as shim_event.stack. */
#ifndef SHIM_STACK_H
#define SHIM_STACK_H

#include <shim/writer.h>

#define SHIM_EXTENSION_STACKS "shim.stacks/1"

/* A deeper stack loses its outermost frames. */
#define SHIM_MAX_STACK_FRAMES 128U

typedef struct shim_stacks {
  uint32_t size;
  /* [signal-safe] Stores up to `most` addresses of the calling thread's stack, innermost first, and
   * returns their number. `signal_context` is null, or a handler's third argument, to begin where
   * the signal struck. Frames of Shim, its adapters and its plugins are left out, unless the signal
   * struck in one. It takes no lock, and ends early at code without unwind tables. */
  uint32_t (*unwind)(const shim_host* host, const void* signal_context, uintptr_t* addresses,
                     uint32_t most);
  /* [signal-safe] Gives that stack to the call or event just recorded. The addresses' libraries
   * must still be loaded. */
  void (*write)(const shim_host* host, shim_writer* writer, const uintptr_t* addresses,
                uint32_t count);
} shim_stacks;

#endif
