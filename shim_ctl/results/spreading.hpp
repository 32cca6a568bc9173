// How the ranks of `mpirun shim_ctl report` come to share one report.
#pragma once

#include <optional>

#include "capture/reader/run_folder.hpp"
#include "capture/reader/team.hpp"

namespace shim::ctl {

// Calls `report` with the team, or with null if this process is to work alone, and returns its
// status. Any rank's failure ends all, and only the leader throws it.
int with_ranks(const Path& input, const std::function<int(Team* team)>& report);

// The leader's folder, with this member's share. Without one, the team disbands.
std::optional<RunFolder> share_folder(Team& team, std::optional<RunFolder> folder);

}  // namespace shim::ctl
