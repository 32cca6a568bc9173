// Where Shim is installed, and what its environment says.
#pragma once

#include <string>

#include "base/files.hpp"

namespace shim {

// Empty if it is unset, or if the process is privileged.
std::string environment(const char* name);

// The folder above bin/ and lib/, found from the running binary, so that the tree can move.
Path install_prefix();

std::string host_name();

int64_t now_unix_ns();

// ~/.habana, or empty if there is no home.
Path user_directory();

}  // namespace shim
