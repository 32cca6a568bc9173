// A launch as a folder under launches/.
#pragma once

#include "launch.hpp"

namespace recipe_dumper::opencl {

// Throws the reason if it fails.
void write_dump(const shim::Host& host, const Launch& launch);

}  // namespace recipe_dumper::opencl
