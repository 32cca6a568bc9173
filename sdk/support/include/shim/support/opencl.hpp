// OpenCL's functions without a link to libOpenCL.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>

#include <memory>
#include <string>
#include <vector>

namespace shim::opencl {

// clang-format off
#define SHIM_OPENCL_FUNCTIONS(EACH) \
  EACH(clBuildProgram) EACH(clCompileProgram) EACH(clCreateBuffer) EACH(clCreateCommandQueue) \
  EACH(clCreateContext) EACH(clCreateImage) EACH(clCreateKernel) EACH(clCreateProgramWithBinary) \
  EACH(clCreateProgramWithBuiltInKernels) EACH(clCreateProgramWithIL) \
  EACH(clCreateProgramWithSource) EACH(clCreateSampler) EACH(clCreateSubBuffer) \
  EACH(clEnqueueCopyBuffer) EACH(clEnqueueCopyImageToBuffer) EACH(clEnqueueNDRangeKernel) \
  EACH(clEnqueueReadBuffer) EACH(clEnqueueReadImage) EACH(clEnqueueWriteBuffer) \
  EACH(clEnqueueWriteImage) EACH(clFlush) EACH(clGetCommandQueueInfo) EACH(clGetDeviceIDs) \
  EACH(clGetDeviceInfo) EACH(clGetEventInfo) EACH(clGetEventProfilingInfo) EACH(clGetImageInfo) \
  EACH(clGetKernelArgInfo) EACH(clGetKernelInfo) EACH(clGetMemObjectInfo) EACH(clGetPlatformIDs) \
  EACH(clGetPlatformInfo) EACH(clGetProgramBuildInfo) EACH(clGetProgramInfo) \
  EACH(clGetSamplerInfo) EACH(clLinkProgram) EACH(clReleaseEvent) EACH(clReleaseMemObject) \
  EACH(clRetainEvent) EACH(clSetKernelArg) EACH(clSetMemObjectDestructorCallback) \
  EACH(clSetEventCallback) EACH(clSetProgramSpecializationConstant) EACH(clWaitForEvents)
// clang-format on

// Functions that are newer than the library are null.
struct Api {
  explicit Api(void* handle) : library(handle) {}

  void* library;
  // NOLINTBEGIN(bugprone-macro-parentheses)
#define SHIM_FIND_FUNCTION(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(dlsym(library, #name));
  // NOLINTEND(bugprone-macro-parentheses)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  SHIM_OPENCL_FUNCTIONS(SHIM_FIND_FUNCTION)
#pragma GCC diagnostic pop
#undef SHIM_FIND_FUNCTION
};

// The answers of a clGet*Info function. One that it refuses reads as zero or empty.
template <class T, class Query, class... Keys>
T value_of(Query query, Keys... keys) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers
  return query(keys..., sizeof value, &value, nullptr) == CL_SUCCESS ? value : T{};
}

template <class T, class Query, class... Keys>
std::vector<T> list_of(Query query, Keys... keys) {
  size_t bytes = 0;
  if (query(keys..., 0, nullptr, &bytes) != CL_SUCCESS || bytes == 0) {
    return {};
  }
  std::vector<T> list(bytes / sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  return query(keys..., bytes, list.data(), nullptr) == CL_SUCCESS ? list : std::vector<T>();
}

template <class Query, class... Keys>
std::string text_of(Query query, Keys... keys) {
  std::vector<char> letters = list_of<char>(query, keys...);
  letters.push_back('\0');
  return letters.data();
}

inline std::string device_name(const Api& cl, cl_device_id device) {
  return text_of(cl.clGetDeviceInfo, device, CL_DEVICE_NAME);
}

inline std::string platform_name(const Api& cl, cl_device_id device) {
  return text_of(cl.clGetPlatformInfo,
                 value_of<cl_platform_id>(cl.clGetDeviceInfo, device, CL_DEVICE_PLATFORM),
                 CL_PLATFORM_NAME);
}

inline const char* device_type(const Api& cl, cl_device_id device) {
  const auto type = value_of<cl_device_type>(cl.clGetDeviceInfo, device, CL_DEVICE_TYPE);
  return (type & CL_DEVICE_TYPE_GPU) != 0           ? "gpu"
         : (type & CL_DEVICE_TYPE_CPU) != 0         ? "cpu"
         : (type & CL_DEVICE_TYPE_ACCELERATOR) != 0 ? "accelerator"
                                                    : "custom";
}

}  // namespace shim::opencl
