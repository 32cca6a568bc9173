/* fact_caller CALLS 1: prints the time of a call that has facts. That is `write`, with a file and
 * bytes, or with WITH_OPENCL it is clSetKernelArg, which may fail.
 *
 * A system call's time varies by more than recording it costs. So that of `write` is given less
 * that of the same function by libc's other name for it, which nobody intercepts. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { kTurnCalls = 1000 };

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

static int call_directly(int value) { return value >= 0; }
#else
ssize_t write_directly(int file, const void* bytes, size_t count) __asm__("__write");

static int descriptor;

static void prepare(void) { descriptor = open("/dev/null", O_WRONLY); }

static int call(int value) { return write(descriptor, &value, sizeof value) == sizeof value; }

static int call_directly(int value) {
  return write_directly(descriptor, &value, sizeof value) == sizeof value;
}
#endif

static double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline double time_turn(int (*function)(int)) {
  const double start = now_ns();
  for (int index = 0; index < kTurnCalls; ++index) {
    if (!function(index)) {
      _exit(1);
    }
  }
  return now_ns() - start;
}

int main(int count, char** arguments) {
  const long calls = count > 1 ? strtol(arguments[1], NULL, 10) : kTurnCalls;
  prepare();
  double sum_ns = 0;
  for (long done = 0; done < calls; done += kTurnCalls) {
    sum_ns += time_turn(call);
    sum_ns -= time_turn(call_directly);
  }
  printf("{\"call_ns\": %f}\n", sum_ns / (double)calls);
  return 0;
}
