// The operation "save": the one way in which the page can write a file.
#pragma once

#include "base/json.hpp"

namespace shim::gui {

// Writes only a config, and only over a config. A conflict is returned as a Failure.
Json save(const Json& request);

}  // namespace shim::gui
