// From what a user types as RUN|PID to the folder of a run that is going on.
#pragma once

#include "base/files.hpp"

namespace shim::ctl {

constexpr const char* kLiveRunHelp =
    "The run's folder or output folder, or the id of its launcher or of any of its processes "
    "(default: your only live run)";

// Where that run is recorded now, which may be the state folder. `target` is as in kLiveRunHelp,
// and empty for the default. Throws an Error that says why there is none, or lists the choices.
Path find_live_run(const std::string& target);

// Empty if the process is in no run, or is another user's.
Path run_of_process(int64_t pid);

}  // namespace shim::ctl
