// The registers of the process's threads, at a moment when none of them runs.
#pragma once

#include <shim/leaks.h>

#include <functional>
#include <shim/arch/thread_registers.hpp>

#include "scan/memory.hpp"

namespace leak_checker {

using ThreadState = shim::arch::ThreadRegisters;

// The calling thread as it was when it called exit, or else the function in whose frame `marker`
// lies. The frames since then cover dead ones, and so have stale pointers in their gaps.
ThreadState state_before_exit(const void* exit_function, const void* marker);

struct StoppedProcess {
  std::span<const ThreadState> threads;
  Range own_stack;
};

// Returns whether it could read the memory. It must neither allocate nor lock.
using StoppedWork = std::function<bool(const StoppedProcess&)>;

// Stops the other threads, runs `work` in a child that shares the memory, and lets them go on. No
// signal is sent, and no system call of theirs fails.
shim_leaks_outcome with_threads_stopped(const ThreadState& caller, const StoppedWork& work);

// For a process that lives on. A stop would cut a blocked write short, so from now on the threads
// are stopped only when none is in one, or not at all.
void spare_blocked_transfers();

}  // namespace leak_checker
