// Runs the process stage from inside the program.
#pragma once

#include "base/files.hpp"

namespace shim {

// Runs "shim_ctl finish" and waits for it. The program gets no SIGCHLD, and its wait sees nothing.
bool run_finisher(const Path& shim_ctl, const Path& run_directory, FileIdentity standard_error,
                  const char* occasion);

}  // namespace shim
