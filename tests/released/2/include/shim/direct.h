/* For generated wrappers: a way into a chain that leaves the arguments in their registers. The
 * wrapper jumps there, and the host calls the real function, so only one frame stands around it.
 * That counts most after a system call, when the processor cannot foresee any return. Since
 * ABI 1.1.
 *
 * It is for a function whose call_real only calls the binding's `real`, whose result is void, an
 * integer or a pointer, and whose parameters are a few of the latter two. */
#ifndef SHIM_DIRECT_H
#define SHIM_DIRECT_H

#include <shim/source.h>

#define SHIM_DIRECT_WORDS 5

/* No host's chain is shorter than this, and no other has the binding in that place. */
typedef struct shim_direct_chain {
  shim_chain start;
  const shim_binding* binding; /* while it has the entry */
  /* [calling-thread] In place of `invoke`. It takes the function's arguments, zeros up to
   * SHIM_DIRECT_WORDS and then the chain, and returns the function's result. */
  shim_any_function entry;
} shim_direct_chain;

/* Null if the call must go through `invoke`. */
static inline shim_any_function shim_direct_entry(const shim_chain* chain,
                                                  const shim_binding* binding) {
  const shim_direct_chain* direct = (const shim_direct_chain*)chain;
  return __atomic_load_n(&direct->binding, __ATOMIC_RELAXED) == binding ? direct->entry : NULL;
}

#endif
