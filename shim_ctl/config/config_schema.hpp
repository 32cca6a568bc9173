// One JSON Schema for a whole config file, from which text editors complete and check it.
#pragma once

#include <deque>

#include "config/resolve.hpp"

namespace shim::ctl {

// Draft 7. It refuses nothing that validation accepts.
Json whole_config_schema(const std::deque<PluginFile>& plugins);

}  // namespace shim::ctl
