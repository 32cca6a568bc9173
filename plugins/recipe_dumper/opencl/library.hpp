// The libOpenCL that the program has loaded.
#pragma once

#include "common/opencl.hpp"

namespace recipe_dumper::opencl {

using common::opencl::Api;
using common::opencl::device_name;
using common::opencl::device_type;
using common::opencl::list_of;
using common::opencl::platform_name;
using common::opencl::text_of;
using common::opencl::value_of;

// For use once the program has made an OpenCL call. Throws if there is no such library.
const Api& api();

}  // namespace recipe_dumper::opencl
