// Runs the process stage from inside the program.
#pragma once

#include <optional>

#include "base/files.hpp"

namespace shim {

// Many programs close it in a handler of exit. This takes a copy before those run, if it is the
// calling thread that exits.
void keep_standard_error_at_exit(FileIdentity standard_error);

// Runs "shim_ctl finish" and waits for it. The program gets no SIGCHLD, and its wait sees nothing.
bool run_finisher(const Path& shim_ctl, const Path& run_directory, FileIdentity standard_error,
                  const char* occasion);

// What "shim_ctl COMMAND ARGUMENT" prints, likewise. Nothing if it fails.
std::optional<std::string> ask_shim_ctl(const Path& shim_ctl, const char* command,
                                        const std::string& argument);

}  // namespace shim
