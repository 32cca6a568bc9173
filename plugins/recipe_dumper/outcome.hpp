// The lines at the end of a run.
#pragma once

#include <shim/host.hpp>

namespace recipe_dumper {

// What was dumped and where, and then the chosen launches that were not.
void tell_outcome(const shim::Host& host, const std::vector<std::string>& shortfalls);

}  // namespace recipe_dumper
