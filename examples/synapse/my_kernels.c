/* A kernel library. To use it: SHIM_SYNAPSE_KERNELS=/path/to/libmy_kernels.so ./program */
#include <string.h>
#include <synapse_kernels.h>

/* leaky_relu_fwd_f32: its parameter is one float, the slope below zero. */
static const char* check_leaky_relu(const synKernelCall* call) {
  if (call->input_count != 1 || call->output_count != 1 || call->params_size != sizeof(float)) {
    return "it takes one input, one output and a float";
  }
  if (call->inputs[0].type != syn_type_float || call->outputs[0].type != syn_type_float ||
      memcmp(call->inputs[0].sizes, call->outputs[0].sizes, sizeof call->inputs[0].sizes) != 0) {
    return "its tensors must be f32 and of the same sizes";
  }
  return NULL;
}

static const char* run_leaky_relu(const synKernelCall* call) {
  const float slope = *(const float*)call->params;
  const float* input = call->inputs[0].data;
  float* output = call->outputs[0].data;
  for (uint64_t index = 0; index < call->inputs[0].element_count; ++index) {
    output[index] = input[index] < 0 ? slope * input[index] : input[index];
  }
  return NULL;
}

static const synKernel kernels[] = {{"leaky_relu_fwd_f32", check_leaky_relu, run_leaky_relu}};

const synKernelLibrary synapse_kernel_library = {SYN_KERNEL_ABI, sizeof kernels / sizeof *kernels,
                                                 kernels};
