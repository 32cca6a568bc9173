/* For libraries of your own kernels, which SHIM_SYNAPSE_KERNELS lists. */
#ifndef SYNAPSE_KERNELS_H
#define SYNAPSE_KERNELS_H

#include "synapse_common_types.h"

#define SYN_KERNEL_ABI 1

typedef struct synKernelTensor {
  void* data; /* dense and aligned for its type; null in `check` */
  uint64_t element_count;
  synDataType type;
  uint32_t dims;
  uint32_t sizes[HABANA_DIM_MAX]; /* 1 from `dims` on */
} synKernelTensor;

/* Lasts until the function that got it returns. An output may be at the address of an input. */
typedef struct synKernelCall {
  const synKernelTensor* inputs;
  const synKernelTensor* outputs;
  uint32_t input_count;
  uint32_t output_count;
  const void* params;
  uint32_t params_size;
} synKernelCall;

/* Returns null, or the cause of a failure in a text that outlives the call. Several threads may be
 * in it at once. It must not call the Synapse API. */
typedef const char* (*synKernelFunction)(const synKernelCall* call);

typedef struct synKernel {
  const char* guid;
  synKernelFunction check; /* for each node, in synGraphCompile */
  synKernelFunction run;   /* for each launch, on the device's thread */
} synKernel;

typedef struct synKernelLibrary {
  uint32_t abi; /* SYN_KERNEL_ABI */
  uint32_t kernel_count;
  const synKernel* kernels;
} synKernelLibrary;

#ifdef __cplusplus
extern "C" {
#endif

/* The one symbol that a library defines. */
__attribute__((visibility("default"))) extern const synKernelLibrary synapse_kernel_library;

#ifdef __cplusplus
}
#endif

#endif
