// What libshim.so offers to adapters and to libraries that report their own calls.
#pragma once

#include <shim/source.h>

namespace shim {

// It serves whichever session is the present one.
const shim_source_host& source_host();

}  // namespace shim
