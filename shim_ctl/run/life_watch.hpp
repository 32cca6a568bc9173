// Notes in the captures of a launcher's descendants that they are still alive, so that a call
// which hangs until a kill is known to have lasted that long.
#pragma once

#include <chrono>
#include <map>
#include <memory>

#include "runtime/recorder/run_files.hpp"

namespace shim::ctl {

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
