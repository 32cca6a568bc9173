// The libOpenCL that the program has loaded.
#pragma once

#include "common/loaded_opencl.hpp"

namespace recipe_dumper::opencl {

using common::opencl::Api;
using common::opencl::device_name;
using common::opencl::device_type;
using common::opencl::list_of;
using common::opencl::loaded;
using common::opencl::platform_name;
using common::opencl::text_of;
using common::opencl::value_of;

}  // namespace recipe_dumper::opencl
