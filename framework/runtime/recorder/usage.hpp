// What the kernel knows of a process's time and memory. All of it works in a signal handler.
#pragma once

#include <sys/resource.h>

#include <cstdint>

#include "capture/format/program_entry.hpp"

namespace shim::capture {

// What the process had used when Shim attached to it.
inline int64_t cpu_origin_ns = 0;

// Since then, or since it was made, whatever programs it has run, and without its children.
int64_t own_cpu_ns();

// Of this program alone, or -1.
int64_t own_peak_bytes();

// For a child that this process has just waited for. `usage` may be null.
ProgramFigures figures_of_reaped(int64_t pid, const rusage* usage);

}  // namespace shim::capture
