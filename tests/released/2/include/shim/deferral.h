/* Preparing functions only when they are called, which makes each process quicker to start. */
#ifndef SHIM_DEFERRAL_H
#define SHIM_DEFERRAL_H

#include <shim/plugin.h>
#include <shim/source.h>

#define SHIM_EXTENSION_DEFERRAL "shim.deferral/1"

/* [any-thread] As a `prepare`, one at a time. It gets all functions of an adapter that the instance
 * hooks, and may allocate. To return true is to promise that the instance's `prepare` is
 * [signal-safe] for each of them, and will not fail. Of the host's other services it may use
 * only shim_attributes.are_used. */
typedef bool (*shim_foresee)(void* data, const shim_binding* bindings, uint64_t binding_count);

/* In the calls stage. */
typedef struct shim_deferral {
  uint32_t size;
  /* [setup] The host may then ask `foresee`. If all instances that hook an adapter agree, it puts
   * off their `prepare` until a function's first call, so that it may never come. No other
   * function is prepared before all of those have been. */
  void (*allow)(const shim_host* host, shim_foresee foresee, void* data);
} shim_deferral;

#endif
