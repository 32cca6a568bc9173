// A call that began before a window is not recorded, so a thread that hangs throughout would leave
// no trace. Whoever opens and closes a window from outside asks the kernel about those.
#pragma once

#include "runtime/recorder/run_files.hpp"

namespace shim::ctl {

// Just before the window that begins with that edge: stores which of the run's threads are asleep.
void remember_sleepers(const capture::RunFiles& files, uint32_t edge);

// After it: tells the report of those that have not woken since.
void note_blocked_threads(const capture::RunFiles& files, uint32_t edge);

void forget_sleepers(const capture::RunFiles& files);

}  // namespace shim::ctl
