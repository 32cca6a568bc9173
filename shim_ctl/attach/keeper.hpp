// Joins the processes, and leaves them again.
#pragma once

#include "attach/commands.hpp"
#include "capture/format/attachment.hpp"
#include "runtime/recorder/run_files.hpp"
#include "windows/window_keeper.hpp"

namespace shim::ctl {

class Keeper {
 public:
  // The run's folder must be there.
  Keeper(const AttachOptions& options, const Plan& plan, const capture::RunFiles& files);

  // Throws an Error if the named process cannot be joined. The report names others that cannot.
  void join_all();

  // Until the time is up, the joined processes have ended, or the descriptor is closed.
  void wait(int descriptor, WindowKeeper& windows) const;

  // False if one could not be reached, which this has told.
  bool leave_all() const;

 private:
  void join(pid_t pid, bool is_rank);
  bool has_lease(pid_t pid) const;
  void leave(pid_t pid) const;
  void write_lease(capture::Lease lease) const;

  const AttachOptions& options_;
  const Plan& plan_;
  const capture::RunFiles& files_;
  std::vector<pid_t> joined_;
};

}  // namespace shim::ctl
