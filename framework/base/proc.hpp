// A process on this host, as /proc shows it. These take a thread's id too, and are empty or 0 for
// what is gone or may not be read.
#pragma once

#include <cstdint>
#include <string>

namespace shim {

std::string proc_text(int64_t pid, const char* file);
std::string variable_of(int64_t pid, const std::string& name);

// As the kernel has it, which is at most 15 bytes; or "?".
std::string name_of_program(int64_t pid);

// One that has ended and is not yet waited for is not.
bool is_alive(int64_t pid);

// These two allocate nothing. The state is a letter, such as 'T' for a stopped process.
char state_of_process(int64_t pid);
int64_t parent_of_process(int64_t pid);

// Tells apart the processes that have had one id.
std::string start_of_process(int64_t pid);

}  // namespace shim
