// Ready-made configurations: the installed ones, and the user's in ~/.habana/templates.
#pragma once

#include "base/files.hpp"

namespace shim {

constexpr const char* kDefaultTemplate = "default";

// By name, which is the file's stem. A user's template hides an installed one.
std::vector<Path> list_templates();

// Its description, or why it cannot be read.
std::string describe_template(const Path& file);

// Throws an Error with the nearest name.
Path find_template(const std::string& name);

}  // namespace shim
