// The device that a launch is replayed on. OpenCL objects last until the process ends.
#pragma once

#include <shim/support/opencl.hpp>

#include "node.hpp"

namespace shim::replay {

// Loads libOpenCL at the first call.
const opencl::Api& cl();

std::string error_name(cl_int status);

// Throws an Error, at the place in the manifest that asked for the call if there is one.
void check(cl_int status, const char* call);
void check(cl_int status, const char* call, const Node& cause);

struct Device {
  // Among those that `platform` and `device` allow, the one most like the dumped one.
  static Device open(const Node& dumped, const std::string& platform, const std::string& device);

  cl_device_id id;
  std::string name;
  std::string platform;
  cl_context context;
  cl_command_queue queue;
};

}  // namespace shim::replay
