// From a scheme to a C file that puts it into a plugin.
#pragma once

#include "base/files.hpp"

namespace shim {

// Throws an Error if Shim could not use the scheme.
void embed_scheme(const Path& scheme, const Path& output);

// Assembly for a section with those lines, which --gc-sections leaves in.
std::string kept_section(std::string_view name, std::string_view lines);

}  // namespace shim
