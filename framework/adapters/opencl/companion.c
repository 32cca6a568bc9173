#include <shim_companion.h>

size_t shim_opencl_count_kernels(cl_program program, size_t room) {
  size_t count = 0;
  SHIM_REAL(clGetProgramInfo)(program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL);
  return count < room ? count : room;
}
