// Which processes belong with the one that is named.
#pragma once

#include <sys/types.h>

#include <set>
#include <vector>

#include "base/files.hpp"

namespace shim::ctl {

// Without shim_ctl's own.
std::vector<pid_t> all_processes();

// By what its launcher has told it, as with MPI, Slurm and torchrun, or else by its process group.
// It comes first.
std::vector<pid_t> job_of(pid_t pid);

// With all their descendants, each after its parent.
std::vector<pid_t> with_descendants(std::vector<pid_t> roots);

// A rank's helpers and wrappers inherit its variables, so for each rank, the busiest process.
std::set<pid_t> ranks_among(const std::vector<pid_t>& processes);

}  // namespace shim::ctl
