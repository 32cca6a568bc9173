/* Following every thread and interrupting it, in the calls stage. A test host starts no threads. */
#ifndef SHIM_THREADS_H
#define SHIM_THREADS_H

#include <shim/plugin.h>
#include <signal.h>

#define SHIM_EXTENSION_THREADS "shim.threads/1"

/* What a thread was doing when the signal came. */
typedef struct shim_interruption {
  uint32_t size;
  bool is_in_shim; /* it ran a hook or the host's own code */
  const siginfo_t* info;
  const void* context;       /* for shim_stacks.unwind */
  const shim_function* call; /* the innermost open one that is no named range, or null */
} shim_interruption;

/* The callbacks run in a signal handler. */
typedef struct shim_signal_handler {
  uint32_t size;
  void* data;
  /* [any-thread] Whether the plugin caused this signal; others go to the program. It runs on the
   * program's stack, so it should only look at `info`. */
  bool (*owns)(void* data, const siginfo_t* info);
  /* [calling-thread] For those that it owns, between a thread's `start` and `end`. It has 64 KiB of
   * stack, no signal interrupts it, its calls are not intercepted, and it may clobber errno. */
  void (*handle)(void* data, const shim_interruption* interruption);
  /* [calling-thread] The program wants one of its own to stay pending, so the thread blocks the
   * signal from now on. The plugin must send it no more. */
  void (*give_back)(void* data);
} shim_signal_handler;

typedef struct shim_threads {
  uint32_t size;
  /* [setup] As shim_host.add_thread_state, but `start` runs before a thread's first code, whether
   * or not it makes calls: in the thread that loads Shim, in those of pthread_create and
   * thrd_create, and again in a forked child. Returns the state's offset in `memory`. */
  uint32_t (*watch)(const shim_host* host, const shim_thread_state* state);
  /* [signal-safe] The calling thread's states, or null if it is not watched. */
  char* (*memory)(const shim_host* host);
  /* [setup] Lends a signal that reaches watched threads whatever the program does through
   * sigaction, signal, sigprocmask, pthread_sigmask and sigaltstack, which go on showing it its own
   * settings. The signal's default is to be ignored, so one that outlives an exec does no harm.
   * Returns its number, or 0 if another instance has it. */
  int (*borrow_signal)(const shim_host* host, const shim_signal_handler* handler);
} shim_threads;

#endif
