// From what a user types as RUN|PID to the folder of a run that is going on.
#pragma once

#include "base/files.hpp"

namespace shim::ctl {

// Where that run is recorded now, which may be the state folder. `target` is a folder or
// a process id, or empty for the default. Throws an Error that says why there is none, or lists the
// choices.
Path find_live_run(const std::string& target);

// Empty if the process is in no run, or is another user's.
Path run_of_process(int64_t pid);

}  // namespace shim::ctl
