// What overwriting a config file would lose.
#pragma once

#include "command_line.hpp"
#include "draft.hpp"

namespace shim::prof_config {

// Each as "OWNER.path=value". Defaults are no loss, and nor is a value that was asked to change.
Strings dropped_settings(const Json& before, const Json& after, const Arguments& arguments,
                         const Schemes& schemes);

}  // namespace shim::prof_config
