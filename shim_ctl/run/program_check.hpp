// Whether the dynamic loader will put Shim into a program.
#pragma once

#include <optional>

#include "base/files.hpp"

namespace shim::ctl {

// As execvp would. Empty if there is none.
Path find_program(const std::string& name);

// Follows "#!" lines. Nothing if no obstacle is known.
std::optional<std::string> interception_obstacle(const Path& program);

}  // namespace shim::ctl
