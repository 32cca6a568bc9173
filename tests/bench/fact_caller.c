/* fact_caller CALLS 1: prints the time of a call that has facts. That is `write`, with a file and
 * bytes, or with WITH_OPENCL it is clSetKernelArg, which may fail. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifdef WITH_OPENCL
#include <CL/cl.h>

static cl_kernel kernel;

static void prepare(void) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  const char* text = "kernel void nothing(int value) {}";
  cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
  clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
  kernel = clCreateKernel(program, "nothing", NULL);
}

static int call(int value) { return clSetKernelArg(kernel, 0, sizeof value, &value) == CL_SUCCESS; }
#else
static int descriptor;

static void prepare(void) { descriptor = open("/dev/null", O_WRONLY); }

static int call(int value) { return write(descriptor, &value, sizeof value) == sizeof value; }
#endif

static double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int count, char** arguments) {
  const long calls = count > 1 ? strtol(arguments[1], NULL, 10) : 1;
  prepare();
  const double start = now_ns();
  for (long index = 0; index < calls; ++index) {
    if (!call((int)index)) {
      return 1;
    }
  }
  printf("{\"call_ns\": %f}\n", (now_ns() - start) / (double)calls);
  return 0;
}
