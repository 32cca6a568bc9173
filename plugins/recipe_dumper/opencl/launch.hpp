// All that a launch's dump holds, as it is gathered from OpenCL.
#pragma once

#include <array>

#include "kernels.hpp"

namespace recipe_dumper::opencl {

struct Image {
  cl_image_format format;
  size_t element_bytes;
  std::array<size_t, 3> region;  // as clEnqueueReadImage takes it
};

struct Memory {
  cl_mem handle;
  cl_uint first_argument;
  cl_mem_object_type type;
  cl_mem_flags flags;
  size_t size;
  cl_mem root;  // the buffer whose storage it uses, or itself
  size_t offset;
  std::optional<Image> image;
  std::string before;
  std::string after;
};

struct NamedArgument : Argument {
  std::string name;  // these are empty or zero where the driver does not say
  std::string type;
  cl_kernel_arg_address_qualifier space = 0;
};

struct Launch {
  std::string kernel;
  uint64_t invocation = 0;
  Path program;
  std::vector<size_t> global_offset;
  std::vector<size_t> global_size;
  std::vector<size_t> local_size;

  cl_context context = nullptr;
  std::string device_name;
  std::string device_type;
  std::string platform_name;
  std::vector<NamedArgument> arguments;
  std::vector<Memory> memories;

  // Fills in the second group. Throws the reason why it cannot be dumped.
  void gather(cl_command_queue queue, cl_kernel handle, const Kernel& state, Kernels& kernels);
  size_t memory_bytes() const;
};

}  // namespace recipe_dumper::opencl
