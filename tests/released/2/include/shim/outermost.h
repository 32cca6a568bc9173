/* For generated adapters that leave out a library's calls of its own functions.
 *
 * The host binds such calls straight to the function. It cannot where the library also takes the
 * function's address, which must equal the one that the program sees. There the wrapper looks at
 * its caller. */
#ifndef SHIM_OUTERMOST_H
#define SHIM_OUTERMOST_H

#include <shim/base.h>

/* In shim_function.flags. The adapter then exports `shim_own_callers`, an array with a pointer for
 * each binding. The host sets it to a list of ranges that ends in an empty one, or leaves it null.
 */
enum { SHIM_FUNCTION_OUTERMOST = 1 << 9 };

typedef struct shim_code_range {
  uintptr_t start;
  uintptr_t bytes;
} shim_code_range;

static inline bool shim_is_own_call(const shim_code_range* const* callers, const void* caller) {
  for (const shim_code_range* range = __atomic_load_n(callers, __ATOMIC_ACQUIRE);
       range != NULL && range->bytes != 0; ++range) {
    if ((uintptr_t)caller - range->start < range->bytes) {
      return true;
    }
  }
  return false;
}

static inline void shim_after_call(const char* frame) { __asm__ volatile("" : : "r"(frame)); }

/* Prevents a tail call, so that one which the library makes in turn returns into the adapter. */
#define SHIM_KEEP_FRAME __attribute__((cleanup(shim_after_call))) const char shim_frame = 0

#endif
