// Follows the programs that a process starts, and names those that cannot be followed.
#pragma once

#include "runtime/redirect/redirect.hpp"

namespace shim {

// The exec and spawn functions, system and popen.
Redirects exec_redirects();

}  // namespace shim
