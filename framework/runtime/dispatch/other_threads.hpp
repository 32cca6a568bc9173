// What the kernel tells of the threads of a process that Shim joins while they run.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <ctime>
#include <vector>

namespace shim {

std::vector<pid_t> own_threads();

clockid_t cpu_clock_of(pid_t thread);

// Until each that could run has done so, and so is past the few instructions that it was at. False
// if that takes too long.
bool await_running_threads();

// Those that block the signal or wait for signals. `own_mask` stands in for the caller's; without
// it, the caller is left out.
std::vector<pid_t> threads_deaf_to(int number, const uint64_t* own_mask);

void pause_briefly();

}  // namespace shim
