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

// On this host. One that has ended and is not yet waited for is not.
bool is_alive(int64_t pid);

// The letter of /proc/PID/stat, such as 'T' for a stopped process; 0 if there is no such process.
char state_of_process(int64_t pid);

// Tells apart the processes that have had one id. Empty if there is no such process.
std::string start_of_process(int64_t pid);

int64_t now_unix_ns();

// ~/.habana, or empty if there is no home.
Path user_directory();

}  // namespace shim
