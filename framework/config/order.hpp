// What the schemes ask of the order of a chain.
#pragma once

#include "config/resolve.hpp"

namespace shim {

// Adds advice where the order goes against it.
void advise_on_order(const Resolved& resolved, Problems& problems);

// Leaves the entry where it is unless another place draws less advice; of those, the latest.
void move_to_advised_place(const std::string& name, Resolved& resolved);

}  // namespace shim
