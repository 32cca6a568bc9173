/* Where a function comes from, for those that no header declares. */
#ifndef SHIM_ORIGIN_H
#define SHIM_ORIGIN_H

#include <shim/call.h>

struct shim_origin {
  uint32_t size;
  /* Where it is defined, or 0 and null. Functions of one name in different places are different
   * functions. Readers find the place in shim_name. */
  uint32_t line;
  const char* file;
  /* Further names that a subscription's globs may match, or null: the symbol, and a shorter name.
   * If the symbol is of C++, the name is also matched without its parameters and the like. */
  const char* symbol;
  const char* short_name;
  /* The host's, and otherwise 0: which code it is, so that readers can look up the rest. */
  uint64_t code;
};

/* Null if it has none, as when it was built with ABI 1.0, which ends before that member. */
static inline const shim_origin* shim_origin_of(const shim_function* function) {
  return function->size > offsetof(shim_function, origin) ? function->origin : NULL;
}

/* What its library calls it. */
static inline const char* shim_symbol_of(const shim_function* function) {
  const shim_origin* origin = shim_origin_of(function);
  return origin != NULL && origin->symbol != NULL ? origin->symbol : function->name;
}

#endif
