/* pipeline [FRAMES]: reader -> compute -> writer, each on its own OpenCL queue, so that the stages
 * of different frames can run at once. It knows nothing of Shim, and asks for no profiling.
 *
 *   shim_ctl run --set TraceAnalyzer.warm_up=5 -- pipeline
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { kReader, kCompute, kWriter, kStages };
enum { kSamples = 1 << 14, kSlots = 3 };

static const char* stage_names[kStages] = {"reader", "compute", "writer"};

static const char* kernel_source =
    "kernel void reader(global const float* in, global float* out, int frame) {\n"
    "  int sample = get_global_id(0);\n"
    "  out[sample] = in[sample] + sin(0.01f * (sample + frame));\n"
    "}\n"
    "kernel void compute(global const float* in, global float* out, int frame) {\n"
    "  float value = in[get_global_id(0)];\n"
    "  for (int round = 0; round < 8; ++round) value = cos(value);\n"
    "  out[get_global_id(0)] = value;\n"
    "}\n"
    "kernel void writer(global const float* in, global float* out, int frame) {\n"
    "  int sample = get_global_id(0);\n"
    "  out[sample] += (in[sample] - out[sample]) / (frame + 1);\n"
    "}\n";

static void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) {
    (void)fprintf(stderr, "%s failed with %d\n", call, status);
    exit(1);
  }
}

static cl_mem make_buffer(cl_context context) {
  static float zeros[kSamples];
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, &status);
  check(status, "clCreateBuffer");
  return buffer;
}

/* Each frame in flight has a slot. A stage reads its own buffer there, and writes the next one. */
struct Slot {
  cl_mem buffers[kStages + 1];
  cl_event done[kStages];
};

static void run_stage(cl_command_queue queue, cl_kernel kernel, struct Slot* slot, int stage,
                      int frame) {
  cl_event awaited[2];
  cl_uint count = 0;
  if (stage != kReader) {
    awaited[count++] = slot->done[stage - 1]; /* its input is ready */
  }
  if (stage != kWriter && slot->done[stage + 1] != NULL) {
    awaited[count++] = slot->done[stage + 1]; /* the slot's previous frame has been read */
  }
  if (slot->done[stage] != NULL) {
    clReleaseEvent(slot->done[stage]);
  }
  const size_t samples = kSamples;
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &slot->buffers[stage]), "clSetKernelArg");
  check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &slot->buffers[stage + 1]), "clSetKernelArg");
  check(clSetKernelArg(kernel, 2, sizeof frame, &frame), "clSetKernelArg");
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &samples, NULL, count,
                               count != 0 ? awaited : NULL, &slot->done[stage]),
        "clEnqueueNDRangeKernel");
  check(clFlush(queue), "clFlush");
}

int main(int count, char** arguments) {
  const long frames = count > 1 ? strtol(arguments[1], NULL, 10) : 100;

  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  cl_int status = CL_SUCCESS;
  check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "clCreateContext");
  cl_program program = clCreateProgramWithSource(context, 1, &kernel_source, NULL, &status);
  check(status, "clCreateProgramWithSource");
  check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "clBuildProgram");

  cl_command_queue queues[kStages];
  cl_kernel kernels[kStages];
  for (int stage = 0; stage < kStages; ++stage) {
    queues[stage] = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "clCreateCommandQueueWithProperties");
    kernels[stage] = clCreateKernel(program, stage_names[stage], &status);
    check(status, "clCreateKernel");
  }
  cl_mem input = make_buffer(context);
  cl_mem mean = make_buffer(context);
  struct Slot slots[kSlots];
  for (int index = 0; index < kSlots; ++index) {
    slots[index] = (struct Slot){{input, make_buffer(context), make_buffer(context), mean}, {NULL}};
  }

  for (int frame = 0; frame < frames; ++frame) {
    for (int stage = 0; stage < kStages; ++stage) {
      run_stage(queues[stage], kernels[stage], &slots[frame % kSlots], stage, frame);
    }
  }
  float first = 0;
  check(clEnqueueReadBuffer(queues[kWriter], mean, CL_TRUE, 0, sizeof first, &first, 0, NULL, NULL),
        "clEnqueueReadBuffer");
  printf("Over %ld frames the first sample's mean is %.4f.\n", frames, first);
  return 0;
}
