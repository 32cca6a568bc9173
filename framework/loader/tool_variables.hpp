// The variables by which a runtime finds its tool, which the user may have set for another.
#pragma once

#include "config/plan.hpp"

namespace shim {

// A sentence for the user if the environment gives the adapter's runtime another tool, else empty.
std::string describe_rival_tool(const PlannedAdapter& adapter);

}  // namespace shim
