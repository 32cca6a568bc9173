/* Versions and conventions of the Shim ABI.
 *
 * A struct that begins with `size` travels by pointer and grows only at its end: its maker sets
 * `size` to the struct's sizeof, and its reader treats members past that as zero. Other structs
 * never change. No exception crosses this boundary, apart from the unwinding of pthread_cancel.
 *
 * Every callback and service carries one of these tags:
 *   [setup]           only during shim_plugin.create
 *   [any-thread]      on any thread, on several at once
 *   [calling-thread]  on the thread that the call or state belongs to, which may be in a signal
 *                     handler if the program makes intercepted calls from one
 *   [signal-safe]     as any-thread, and also from a signal handler
 *   [process-hook]    only during shim_plugin.process, on its thread
 */
#ifndef SHIM_BASE_H
#define SHIM_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A host loads a library of its own major version, whatever the minor. */
#define SHIM_ABI_MAJOR 1
#define SHIM_ABI_MINOR 1

#ifdef __cplusplus
#define SHIM_EXTERN extern "C"
#else
#define SHIM_EXTERN extern
#endif

#define SHIM_EXPORT __attribute__((visibility("default")))
#define SHIM_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* What an event spends its time on. */
enum shim_kind {
  SHIM_KIND_UNKNOWN = 0,
  SHIM_KIND_COMPUTE = 1,
  SHIM_KIND_COPY = 2,
  SHIM_KIND_COMMUNICATION = 3,
  SHIM_KIND_SYNC = 4,
  SHIM_KIND_IO = 5
};

#endif
