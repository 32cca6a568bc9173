/* heat [STEPS]: heat spreading along a rod, in OpenCL. It knows nothing of Shim. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { kCells = 1 << 16 };

static const char* kernel_source =
    "kernel void diffuse(global const float* now, global float* next) {\n"
    "  int cell = get_global_id(0), last = get_global_size(0) - 1;\n"
    "  next[cell] = 0.5f * now[cell] + 0.25f * (now[max(cell - 1, 0)] + now[min(cell + 1, "
    "last)]);\n"
    "}\n";

static void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) {
    (void)fprintf(stderr, "%s failed with %d\n", call, status);
    exit(1);
  }
}

static cl_kernel build_kernel(cl_context context) {
  cl_int status = CL_SUCCESS;
  cl_program program = clCreateProgramWithSource(context, 1, &kernel_source, NULL, &status);
  check(status, "clCreateProgramWithSource");
  check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program, "diffuse", &status);
  check(status, "clCreateKernel");
  clReleaseProgram(program);
  return kernel;
}

int main(int count, char** arguments) {
  const long steps = count > 1 ? strtol(arguments[1], NULL, 10) : 1000;
  static float rod[kCells] = {[kCells / 2] = 1000};

  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  cl_int status = CL_SUCCESS;
  check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check(status, "clCreateCommandQueueWithProperties");
  cl_kernel kernel = build_kernel(context);

  cl_mem buffers[2];
  for (int index = 0; index < 2; ++index) {
    buffers[index] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof rod, rod, &status);
    check(status, "clCreateBuffer");
  }
  const size_t cells = kCells;
  for (long step = 0; step < steps; ++step) {
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[step % 2]), "clSetKernelArg");
    check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[1 - step % 2]), "clSetKernelArg");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &cells, NULL, 0, NULL, NULL),
          "clEnqueueNDRangeKernel");
    if (step % 100 == 99 || step == steps - 1) {
      check(clEnqueueReadBuffer(queue, buffers[1 - step % 2], CL_TRUE, 0, sizeof rod, rod, 0, NULL,
                                NULL),
            "clEnqueueReadBuffer");
    }
  }
  printf("After %ld steps the middle of the rod is at %.2f degrees.\n", steps, rod[kCells / 2]);

  clReleaseMemObject(buffers[0]);
  clReleaseMemObject(buffers[1]);
  clReleaseKernel(kernel);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return 0;
}
