/* A thread of Shim's own that looks at the program's threads without interrupting them, in the
 * calls stage. libc does not know of it, so a program with one thread keeps libc's faster paths. */
#ifndef SHIM_ONLOOKER_H
#define SHIM_ONLOOKER_H

#include <shim/plugin.h>

#define SHIM_EXTENSION_ONLOOKER "shim.onlooker/1"

/* A thread that sleeps in the kernel, as its file "syscall" in /proc tells. */
typedef struct shim_sleeper {
  uint32_t size;
  uint32_t thread_id;
  uintptr_t handle; /* its pthread_t */
  uintptr_t stack_pointer;
  uintptr_t address; /* a byte of the instruction that entered the kernel */
} shim_sleeper;

typedef struct shim_onlooker {
  uint32_t size;
  /* [setup] `look` will run on that thread again and again, and returns the nanoseconds until its
   * next turn. It may use only what is signal-safe, and no mutex of libc's. The descriptors that it
   * opens are not the program's. Returns false if another instance has the thread. */
  bool (*claim)(const shim_host* host, int64_t (*look)(void* data), void* data);
  /* [signal-safe] Starts or ends the thread. It waits for a `look` that is under way, so hold no
   * lock that `look` takes. A forked child begins without the thread. */
  void (*run)(const shim_host* host, bool is_wanted);
  /* [signal-safe] Reads a thread's file in /proc, such as "schedstat", so that the bytes do not
   * count as the program's. Returns their number, which is 0 on a failure. */
  uint32_t (*read)(const shim_host* host, uint32_t thread_id, const char* file, char* buffer,
                   uint32_t most);
  /* Only within `look`. As shim_stacks.unwind, and for shim_stacks.write. If the thread wakes
   * meanwhile, the stack may be wrong, but no harm is done. */
  uint32_t (*unwind)(const shim_host* host, const shim_sleeper* sleeper, uintptr_t* addresses,
                     uint32_t most);
} shim_onlooker;

#endif
