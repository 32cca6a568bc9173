// Which processes make up which MPI job.
#pragma once

#include "mpi/job.hpp"

namespace trace_analyzer {

// In order of start, and with nothing counted yet.
std::deque<Job> find_jobs(std::span<const shim_process* const> processes);

// The size of the largest job, or 1.
uint32_t count_ranks(const shim_run& run);

}  // namespace trace_analyzer
