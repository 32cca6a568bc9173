// The process that analyses a run while its program runs, with time that nothing else wants.
#pragma once

#include <sys/types.h>

#include "capture/reader/pinned_clock.hpp"
#include "config/plan.hpp"

namespace shim::ctl {

// Whatever goes wrong in it, a plugin's crash too, only means that there are no early parts.
class EarlyWorker {
 public:
  // An eager one works at the usual priority, and also where no core is free.
  EarlyWorker(const Plan& plan, const capture::PinnedClock& clock, bool is_eager);
  EarlyWorker(const EarlyWorker&) = delete;
  EarlyWorker& operator=(const EarlyWorker&) = delete;
  ~EarlyWorker();

  // Tells it that the program has ended, and returns what EarlyPass::finish does.
  std::string finish(int64_t program_pid, int64_t ended_unix_ns) const;

 private:
  pid_t pid_ = -1;
  int socket_ = -1;
};

}  // namespace shim::ctl
