#include "launch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "library.hpp"

namespace recipe_dumper::opencl {
namespace {

[[noreturn]] void refuse(size_t index, std::string_view cause) {
  throw std::runtime_error(fmt::format("argument {} {}", index, cause));
}

NamedArgument name_argument(cl_kernel kernel, cl_uint index, const Argument& given) {
  const auto ask = loaded().clGetKernelArgInfo;
  NamedArgument argument{given, text_of(ask, kernel, index, CL_KERNEL_ARG_NAME),
                         text_of(ask, kernel, index, CL_KERNEL_ARG_TYPE_NAME),
                         value_of<cl_uint>(ask, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER)};
  const bool is_pointer = argument.space == CL_KERNEL_ARG_ADDRESS_GLOBAL ||
                          argument.space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
  if (argument.kind == Argument::kUnseen) {
    refuse(index, "was not set, or was set through an extension");
  } else if (argument.kind == Argument::kSvm) {
    refuse(index, "is a pointer to shared virtual memory, which cannot be dumped");
  } else if (argument.type == "queue_t") {
    refuse(index, "is a device queue, which cannot be dumped");
  } else if (argument.kind == Argument::kValue && is_pointer) {
    if (argument.bytes != std::string(argument.size, '\0')) {
      refuse(index, "is a memory object that an extension made");
    }
    argument.kind = Argument::kNoValue;
  } else if (argument.kind != Argument::kNoValue && argument.type.ends_with("long")) {
    argument.kind = Argument::kValue;  // even if it equals a handle
  }
  return argument;
}

Image describe_image(cl_mem handle, cl_mem_object_type type, cl_uint index) {
  const auto query = loaded().clGetImageInfo;
  if (value_of<cl_uint>(query, handle, CL_IMAGE_NUM_MIP_LEVELS) > 1 ||
      value_of<cl_uint>(query, handle, CL_IMAGE_NUM_SAMPLES) > 1) {
    refuse(index, "is a mipmapped or multisampled image, which cannot be dumped");
  }
  const auto extent = [&](cl_image_info key) { return value_of<size_t>(query, handle, key); };
  Image image{value_of<cl_image_format>(query, handle, CL_IMAGE_FORMAT),
              extent(CL_IMAGE_ELEMENT_SIZE),
              {extent(CL_IMAGE_WIDTH), 1, 1}};
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
    image.region[1] = extent(CL_IMAGE_ARRAY_SIZE);
  } else if (type != CL_MEM_OBJECT_IMAGE1D && type != CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    image.region[1] = extent(CL_IMAGE_HEIGHT);
  }
  if (type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY) {
    image.region[2] = extent(type == CL_MEM_OBJECT_IMAGE3D ? CL_IMAGE_DEPTH : CL_IMAGE_ARRAY_SIZE);
  }
  return image;
}

Memory describe_memory(cl_mem handle, cl_uint index) {
  const auto query = loaded().clGetMemObjectInfo;
  Memory memory{};
  memory.handle = memory.root = handle;
  memory.first_argument = index;
  memory.type = value_of<cl_mem_object_type>(query, handle, CL_MEM_TYPE);
  memory.flags = value_of<cl_mem_flags>(query, handle, CL_MEM_FLAGS);
  memory.size = value_of<size_t>(query, handle, CL_MEM_SIZE);
  memory.offset = value_of<size_t>(query, handle, CL_MEM_OFFSET);
  while (cl_mem parent = value_of<cl_mem>(query, memory.root, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    memory.root = parent;
  }
  if (memory.type == CL_MEM_OBJECT_PIPE) {
    refuse(index, "is a pipe, which cannot be dumped");
  } else if (memory.type != CL_MEM_OBJECT_BUFFER) {
    const Image image = describe_image(handle, memory.type, index);
    memory.size = image.element_bytes * image.region[0] * image.region[1] * image.region[2];
    memory.image = image;
  }
  return memory;
}

}  // namespace

void Launch::gather(cl_command_queue queue, cl_kernel handle, const Kernel& state,
                    Kernels& kernels) {
  const Api& cl = loaded();
  if (program.empty()) {
    throw std::runtime_error("its program was not dumped");
  }
  if (state.uses_svm) {
    throw std::runtime_error("it uses shared virtual memory, which cannot be dumped");
  }
  context = value_of<cl_context>(cl.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  if (context == nullptr) {
    throw std::runtime_error("its queue is not valid");
  }
  auto* device = value_of<cl_device_id>(cl.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  device_name = opencl::device_name(cl, device);
  device_type = opencl::device_type(cl, device);
  platform_name = opencl::platform_name(cl, device);

  const auto count = value_of<cl_uint>(cl.clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS);
  for (cl_uint index = 0; index < count; ++index) {
    const auto given = state.arguments.find(index);
    const NamedArgument& argument = arguments.emplace_back(
        name_argument(handle, index, given != state.arguments.end() ? given->second : Argument()));
    if (argument.kind != Argument::kMemory ||
        std::ranges::count(memories, argument.memory, &Memory::handle) > 0) {
      continue;
    }
    if (!kernels.is_alive(argument.memory)) {
      refuse(index, "is a memory object that has been released");
    }
    const Memory memory = describe_memory(argument.memory, index);
    for (const Memory& other : memories) {
      if (other.root == memory.root && (other.image || memory.image)) {
        refuse(index, fmt::format("shares an image's storage with argument {}, which cannot be "
                                  "dumped",
                                  other.first_argument));
      }
    }
    memories.push_back(memory);
  }
}

size_t Launch::memory_bytes() const {
  size_t total = 0;
  for (const Memory& memory : memories) {
    total += memory.size;
  }
  return total;
}

}  // namespace recipe_dumper::opencl
