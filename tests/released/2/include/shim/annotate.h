/* A program's own ranges, counters, and start and stop. There is nothing to link: without Shim
 * each of these is a test of a null pointer, and with SHIM_NO_ANNOTATIONS not even that.
 *
 *   shim_range range = SHIM_RANGE_BEGIN("load");  ...  shim_range_end(range);
 *   SHIM_SCOPE("step");                           // until the end of the enclosing block
 *   SHIM_COUNTER("queue length", length);
 *   shim_start();  ...  shim_stop();
 *
 * Names are string literals. Ranges and counters go through the plugin chain as calls of the API
 * "user", so a range ends on the thread that began it, after the ranges inside it. */
#ifndef SHIM_ANNOTATE_H
#define SHIM_ANNOTATE_H

/* It goes into programs that have warnings of their own choosing. */
#pragma GCC system_header

#include <shim/source.h>

#define SHIM_ANNOTATION_API "user"

typedef uint64_t shim_range;

/* For plugins: a counter is a function of that API with one parameter, a double. */
static inline bool shim_is_counter(const shim_function* function) {
  return function->param_count == 1 && strcmp(function->api, SHIM_ANNOTATION_API) == 0;
}

static inline const shim_source_host* shim_annotation_host(void) {
#if defined(SHIM_NO_ANNOTATIONS) || !defined(__x86_64__) /* Shim runs on no other processor */
  return NULL;
#else
  /* A weak symbol, read through the GOT: in a program that is not position-independent, the
   * linker would otherwise fix it as null. */
  shim_attach_function attach = NULL;
  __asm__(
      ".weak shim_attach\n{movq shim_attach@GOTPCREL(%%rip), %0|mov %0, QWORD PTR [rip + "
      "shim_attach@GOTPCREL]}"
      : "=r"(attach));
  return SHIM_UNLIKELY(attach != NULL) ? attach(SHIM_ABI_MAJOR) : NULL;
#endif
}

/* `site` is the call site's own pointer, at first null. */
static inline shim_range shim_annotate(shim_binding** site, const char* name, double* value) {
  const shim_source_host* host = shim_annotation_host();
  if (host == NULL) {
    return 0;
  }
  shim_binding* binding = __atomic_load_n(site, __ATOMIC_ACQUIRE);
  if (binding == NULL) {
    binding = host->annotation(name, value != NULL);
    __atomic_store_n(site, binding, __ATOMIC_RELEASE);
  }
  const shim_range range = host->enter(binding, value, NULL, NULL);
  if (value != NULL) {
    host->exit(range, value, NULL);
  }
  return range;
}

static inline void shim_range_end(shim_range range) {
  if (SHIM_UNLIKELY(range != 0)) {
    shim_annotation_host()->exit(range, NULL, NULL);
  }
}

static inline void shim_scope_end(const shim_range* range) { shim_range_end(*range); }

static inline void shim_set_recording(bool recording) {
  const shim_source_host* host = shim_annotation_host();
  if (host != NULL) {
    host->set_recording(recording);
  }
}

/* These act on the calling process, and on children that it forks afterwards. */
static inline void shim_start(void) { shim_set_recording(true); }
static inline void shim_stop(void) { shim_set_recording(false); }

#define SHIM_ANNOTATE(name, value)               \
  __extension__({                                \
    static shim_binding* shim_site;              \
    shim_annotate(&shim_site, "" name, (value)); \
  })

#define SHIM_RANGE_BEGIN(name) SHIM_ANNOTATE(name, NULL)

#define SHIM_COUNTER(name, value)           \
  do {                                      \
    double shim_value = (double)(value);    \
    (void)SHIM_ANNOTATE(name, &shim_value); \
  } while (0)

#define SHIM_SCOPE_VARIABLE(line) shim_scope_##line
#define SHIM_SCOPE_AT(name, line)                                                               \
  __attribute__((cleanup(shim_scope_end), unused)) const shim_range SHIM_SCOPE_VARIABLE(line) = \
      SHIM_RANGE_BEGIN(name)
#define SHIM_SCOPE(name) SHIM_SCOPE_AT(name, __COUNTER__)

#endif
