// Runs the process stage from inside the program.
#pragma once

#include "base/files.hpp"

namespace shim {

// Many programs close it in a handler of exit. This takes a copy before those run, if it is the
// calling thread that exits.
void keep_standard_error_at_exit(FileIdentity standard_error);

// Runs "shim_ctl finish" and waits for it. The program gets no SIGCHLD, and its wait sees nothing.
bool run_finisher(const Path& shim_ctl, const Path& run_directory, FileIdentity standard_error,
                  const char* occasion);

// The same for a program of Shim's that reads that file as its input, and then writes to it. It
// gets no environment.
bool run_helper(const Path& program, const std::string& argument, int file);

}  // namespace shim
