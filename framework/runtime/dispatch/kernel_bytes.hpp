// What the kernel says that this process has read and written, so that a report can tell how much
// of it no call accounts for. All of it works in a signal handler.
#pragma once

#include <shim/call.h>

#include "runtime/recorder/recorder.hpp"

namespace shim {

// Counting begins now, or in a forked child, where the kernel's figures begin at 0.
void begin_kernel_bytes();
void restart_kernel_bytes();

// For a finished call that Shim or a plugin has made.
void count_own_bytes(const shim_function& function, void* args, void* result);

// A process that has moved much gets a capture for it.
void record_kernel_bytes(capture::Recorder& recorder);

}  // namespace shim
