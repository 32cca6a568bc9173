// Runs that an MPI launcher starts once for each rank. The ranks find one folder from the job's id,
// and learn from files in it who ends last; none waits for another's program.
#pragma once

#include <optional>

#include "config/plan.hpp"

namespace shim {

struct JobMember {
  // From what an MPI launcher or Slurm has given this process. Empty in a job of one.
  static std::optional<JobMember> find();

  std::string job;  // the same text on every rank
  std::string rank;
  size_t size = 0;  // 0 if it is not known
};

// Sets the plan's run directory and rank. A rank's second run within one job gets a second folder.
void join_job(const JobMember& member, Plan& plan);

// True for the one rank that is to finish the run: the last of those that joined.
bool leave_job(const Path& run_directory, const std::string& rank);

// A rank is often bound to one CPU, and the last has a summary to make. So each notes its CPUs
// before it leaves, and the calling thread of the last takes those of all ranks on its host.
void offer_cpus(const Path& run_directory);
void take_offered_cpus(const Path& run_directory);

size_t count_ended_ranks(const Path& run_directory);
bool has_open_ranks(const Path& run_directory);

// Made by the first of a rank's processes that records. Empty outside a job.
Path recording_mark(const Plan& plan);

// The same as leave_job if the rank has recorded. Otherwise it is as if the rank had never joined:
// its next run takes the place, and the last such rank removes the folder.
bool leave_or_withdraw(const Path& run_directory, const std::string& rank);

}  // namespace shim
