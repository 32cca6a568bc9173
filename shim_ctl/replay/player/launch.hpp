// Replays one launch.
#pragma once

#include "base/json.hpp"

namespace shim::replay {

// `request` has the launch's folder and the flags of `shim_ctl replay`. Returns what --json prints
// for it, or throws an Error.
Json replay_launch(const Json& request);

}  // namespace shim::replay
