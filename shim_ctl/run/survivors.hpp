// Finds the processes that outlive a run.
#pragma once

#include "config/plan.hpp"

namespace shim::ctl {

// Notes in the journal which they are, since one that has made no call has no capture.
// `program_pid` is that of the process from which all others of the run descend, or 0.
void note_survivors(const Plan& plan, int64_t program_pid = 0);

}  // namespace shim::ctl
