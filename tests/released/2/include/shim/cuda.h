/* What the calls of the API "cuda" offer besides their arguments. It needs no CUDA header. */
#ifndef SHIM_CUDA_H
#define SHIM_CUDA_H

#include <shim/call.h>

#define SHIM_CUDA_API "cuda"

/* A process's first call of the API, made while the driver starts and before any context exists.
 * Its result is the dlopen handle of the CUPTI that Shim has subscribed to, or null. */
#define SHIM_CUDA_LOAD_CUPTI "shim_load_cupti"

/* Made once, just before the program becomes a client of CUPTI itself. Plugins then leave CUPTI's
 * records to it. */
#define SHIM_CUDA_YIELD_CUPTI "shim_yield_cupti"

/* CUPTI's CUpti_CallbackData of any other call, with its context, correlation id and kernel name.
 * Valid during the hook, and not for an unfinished call. */
static inline const void* shim_cuda_callback_data(const shim_call* call) {
  return ((const void* const*)call->args)[-1];
}

#endif
