// The files that were opened or saved lately. A browser would forget them with every new port.
#pragma once

#include "base/json.hpp"

namespace shim::gui {

// The latest first. Neither fails: the list is only a convenience.
Strings recent_files();
void remember_file(const Path& file);

}  // namespace shim::gui
