// From a scheme to a C file that puts it into a plugin.
#pragma once

#include "base/files.hpp"

namespace shim {

// Throws an Error if Shim could not use the scheme.
void embed_scheme(const Path& scheme, const Path& output);

}  // namespace shim
