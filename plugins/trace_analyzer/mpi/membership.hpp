// Which processes make up which MPI job.
#pragma once

#include "mpi/job.hpp"

namespace trace_analyzer {

// In order of start, and with nothing counted yet.
std::deque<Job> find_jobs(std::span<const shim_process* const> processes);

}  // namespace trace_analyzer
