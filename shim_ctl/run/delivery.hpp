// Moves runs from the user's state folder to where they belong.
#pragma once

#include "config/plan.hpp"

namespace shim::ctl {

// The bytes that a run may take on that disk, by its GeneralSettings.
uint64_t room_at(const Path& place, const Json& general);

// For a run that has ended. Returns where it is afterwards, and tells why if it had to stay, or if
// ranks are missing. If the output folder is gone, the plan gets one within the run.
// `program_pid` is as for note_survivors.
Path deliver(Plan& plan, int64_t program_pid = 0);

// First delivers the runs that belong in or beside `input` and that nobody finished. Returns what
// to read: `input`, or a run that it stands for and that is still in the state folder.
Path collect(const Path& input);

// All that are there, for any output folder.
std::vector<Path> waiting_runs();

}  // namespace shim::ctl
