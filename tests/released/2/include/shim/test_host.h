/* A host for unit tests: the real dispatcher in the test's own process, with no preloading.
 * Link Shim::test_host (pkg-config: shim-test-host). C++ tests use <shim/test_host.hpp>.
 *
 * The chain is the plugin, then HostProfiler, so that process hooks have events to read. A process
 * has one test host at a time. Threads that have made calls must end before it is closed. */
#ifndef SHIM_TEST_HOST_H
#define SHIM_TEST_HOST_H

#include <shim/call.h>

typedef struct shim_test_host shim_test_host;

/* `plugin` is the path of a library. `values` is JSON as in a config entry, or null. `adapter` is
 * the path of an adapter to use besides the installed ones, or null. Never returns null: see
 * shim_test_error. */
SHIM_EXTERN SHIM_EXPORT shim_test_host* shim_test_open(const char* plugin, const char* values,
                                                       const char* adapter);

SHIM_EXTERN SHIM_EXPORT void shim_test_close(shim_test_host* host);

/* Null while all is well. Otherwise the first thing that went wrong: a bad library or value, a
 * plugin that failed, or a function that no adapter has. */
SHIM_EXTERN SHIM_EXPORT const char* shim_test_error(shim_test_host* host);

/* Sends one call through the chain, from any thread. `args` and `result` have the types of the
 * API's generated header. `real` stands for the real function; if it is null, the result stays as
 * it was given. Returns whether the real function's turn came. */
SHIM_EXTERN SHIM_EXPORT bool shim_test_call(shim_test_host* host, const char* api, const char* name,
                                            void* args, void* result,
                                            void (*real)(void* data, void* args, void* result),
                                            void* data);

/* As the program's shim_start and shim_stop. */
SHIM_EXTERN SHIM_EXPORT void shim_test_set_recording(shim_test_host* host, bool recording);

/* Does what the end of a run does: the finish callbacks, and then the process hooks. */
SHIM_EXTERN SHIM_EXPORT void shim_test_finish(shim_test_host* host);

/* What the plugin has logged, a line for each message; and the report, once finished. The text is
 * valid until the next use of the host. */
SHIM_EXTERN SHIM_EXPORT const char* shim_test_log(shim_test_host* host);
SHIM_EXTERN SHIM_EXPORT const char* shim_test_report(shim_test_host* host, bool as_json);

#endif
