#include "device.hpp"

#include <algorithm>
#include <map>
#include <shim/ranges.hpp>

namespace shim::replay {
namespace {

struct Candidate {
  cl_device_id id;
  size_t platform_number;
  size_t number;
  std::string platform;
  std::string name;
  std::string type;
};

std::vector<Candidate> find_devices() {
  cl_uint count = 0;
  cl().clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  cl().clGetPlatformIDs(count, platforms.data(), nullptr);
  std::vector<Candidate> found;
  for (size_t platform = 0; platform < platforms.size(); ++platform) {
    count = 0;
    cl().clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    std::vector<cl_device_id> devices(count);
    cl().clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
    for (size_t number = 0; number < devices.size(); ++number) {
      cl_device_id id = devices[number];
      found.push_back({id, platform, number, opencl::platform_name(cl(), id),
                       opencl::device_name(cl(), id), opencl::device_type(cl(), id)});
    }
  }
  return found;
}

bool fits(const std::string& wanted, size_t number, const std::string& name) {
  const auto wanted_number = parse_whole_number(wanted);
  return wanted_number && wanted.size() <= 2  // a longer number is a model's
             ? *wanted_number == number
             : lower_case(name).find(lower_case(wanted)) != std::string::npos;
}

}  // namespace

const opencl::Api& cl() {
  static const opencl::Api api = [] {
    void* library = dlopen("libOpenCL.so.1", RTLD_NOW);
    if (library == nullptr) {
      throw Error("replay needs OpenCL: {}", dlerror());  // NOLINT(concurrency-mt-unsafe)
    }
    return opencl::Api(library);
  }();
  return api;
}

std::string error_name(cl_int status) {
  // clang-format off
#define NAMED(name) {CL_##name, "CL_" #name}
  static const std::map<cl_int, const char*> names{
      NAMED(DEVICE_NOT_AVAILABLE), NAMED(COMPILER_NOT_AVAILABLE), NAMED(OUT_OF_RESOURCES),
      NAMED(MEM_OBJECT_ALLOCATION_FAILURE), NAMED(OUT_OF_HOST_MEMORY),
      NAMED(IMAGE_FORMAT_NOT_SUPPORTED), NAMED(BUILD_PROGRAM_FAILURE),
      NAMED(MISALIGNED_SUB_BUFFER_OFFSET), NAMED(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
      NAMED(COMPILE_PROGRAM_FAILURE), NAMED(LINK_PROGRAM_FAILURE), NAMED(INVALID_VALUE),
      NAMED(INVALID_MEM_OBJECT), NAMED(INVALID_IMAGE_FORMAT_DESCRIPTOR), NAMED(INVALID_IMAGE_SIZE),
      NAMED(INVALID_SAMPLER), NAMED(INVALID_BINARY), NAMED(INVALID_BUILD_OPTIONS),
      NAMED(INVALID_PROGRAM_EXECUTABLE), NAMED(INVALID_KERNEL_NAME), NAMED(INVALID_ARG_VALUE),
      NAMED(INVALID_ARG_SIZE), NAMED(INVALID_KERNEL_ARGS), NAMED(INVALID_WORK_GROUP_SIZE),
      NAMED(INVALID_WORK_ITEM_SIZE), NAMED(INVALID_GLOBAL_OFFSET), NAMED(INVALID_OPERATION),
      NAMED(INVALID_BUFFER_SIZE), NAMED(INVALID_GLOBAL_WORK_SIZE), NAMED(INVALID_IMAGE_DESCRIPTOR),
      NAMED(INVALID_COMPILER_OPTIONS), NAMED(INVALID_LINKER_OPTIONS), NAMED(INVALID_SPEC_ID)};
#undef NAMED
  // clang-format on
  const auto found = names.find(status);
  return found != names.end() ? found->second : format("error {}", status);
}

void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) {
    throw Error("{} failed with {}", call, error_name(status));
  }
}

void check(cl_int status, const char* call, const Node& cause) {
  if (status != CL_SUCCESS) {
    cause.fail(format("{} failed with {}", call, error_name(status)));
  }
}

Device Device::open(const Node& dumped, const std::string& platform, const std::string& device) {
  std::vector<Candidate> candidates = find_devices();
  if (candidates.empty()) {
    throw Error("there is no OpenCL device on this machine");
  }
  std::string choices;
  for (const Candidate& each : candidates) {
    choices += format("\n  --platform {} --device {}   {} ({}, {})", each.platform_number,
                      each.number, each.name, each.type, each.platform);
  }
  std::erase_if(candidates, [&](const Candidate& each) {
    return !fits(platform, each.platform_number, each.platform) ||
           !(fits(device, each.number, each.name) || lower_case(device) == each.type);
  });
  if (candidates.empty()) {
    throw Error("no OpenCL device fits --platform and --device. These do:{}", choices);
  }
  const Candidate best = std::ranges::max(candidates, {}, [&dumped](const Candidate& each) {
    return std::tuple(each.name == dumped["name"].text(), each.type == dumped["type"].text(),
                      each.platform == dumped["platform"].text());
  });
  cl_int status = CL_SUCCESS;
  cl_context context = cl().clCreateContext(nullptr, 1, &best.id, nullptr, nullptr, &status);
  check(status, "clCreateContext");
  cl_command_queue queue =
      cl().clCreateCommandQueue(context, best.id, CL_QUEUE_PROFILING_ENABLE, &status);
  check(status, "clCreateCommandQueue");
  return {best.id, best.name, best.platform, context, queue};
}

}  // namespace shim::replay
