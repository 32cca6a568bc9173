// The libOpenCL that the program has loaded.
#pragma once

#include <shim/support/loaded_opencl.hpp>

namespace recipe_dumper::opencl {

using shim::opencl::Api;
using shim::opencl::device_name;
using shim::opencl::device_type;
using shim::opencl::list_of;
using shim::opencl::loaded;
using shim::opencl::platform_name;
using shim::opencl::text_of;
using shim::opencl::value_of;

}  // namespace recipe_dumper::opencl
