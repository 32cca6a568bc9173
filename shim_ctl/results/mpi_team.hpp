// The ranks of an MPI job as a Team. The job's MPI library is loaded only when it is needed.
#pragma once

#include <memory>

#include "capture/reader/team.hpp"
#include "loader/job.hpp"

namespace shim::ctl {

class MpiTeam : public Team {
 public:
  using Team::Team;

  // Throws an Error that says why the ranks cannot work together.
  static std::unique_ptr<MpiTeam> join(const JobMember& member);

  // Ends the whole job with that status.
  [[noreturn]] virtual void abort(int status) = 0;
};

}  // namespace shim::ctl
