// Reports that were saved without a version or a layout.
#pragma once

#include "base/json.hpp"

namespace shim::compare {

// Adds the layout of what that version compared, and the keys that have been added for it since.
void upgrade_first_version(Json& report);

}  // namespace shim::compare
