/* What the generated part of the OpenCL adapter uses of the hand-written part. */
#ifndef SHIM_OPENCL_COMPANION_H
#define SHIM_OPENCL_COMPANION_H

/* How many of `room` slots the program's kernels fill. 0 if the driver will not say. */
__attribute__((visibility("hidden"))) size_t shim_opencl_count_kernels(cl_program program,
                                                                       size_t room);

#endif
