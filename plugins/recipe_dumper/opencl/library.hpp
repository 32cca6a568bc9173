// The libOpenCL that the program has loaded.
#pragma once

#include "api.hpp"

namespace recipe_dumper::opencl {

// For use once the program has made an OpenCL call. Throws if there is no such library.
const Api& api();

}  // namespace recipe_dumper::opencl
