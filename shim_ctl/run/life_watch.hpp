// Notes in the captures of a launcher's descendants that they are still alive, so that a call
// which hangs until a kill is known to have lasted that long.
#pragma once

#include <chrono>
#include <map>
#include <memory>

#include "config/plan.hpp"
#include "runtime/recorder/run_files.hpp"

namespace shim::ctl {

// Notes in the journal which processes outlive the run. One that has made no call has no capture.
// `program_pid` is that of the process from which all others of the run descend, or 0.
void note_survivors(const Plan& plan, int64_t program_pid = 0);

class LifeWatch {
 public:
  LifeWatch(const capture::RunFiles& run, pid_t child) : run_(run) { processes_[child]; }

  // Returns how long it is until the next look.
  std::chrono::nanoseconds look();

 private:
  struct Process {
    int captures = 0;
    std::unique_ptr<RawFile> latest_capture;  // kept open, as closing flushes a network file
  };

  void stamp(int64_t pid, Process& process, int64_t unix_ns) const;

  const capture::RunFiles& run_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::map<int64_t, Process> processes_;
};

}  // namespace shim::ctl
