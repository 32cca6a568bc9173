// The messages of the call that a thread has just made, for the "messages" fact.
#pragma once

#include "library.hpp"

namespace shim::mpi_companion {

// Every followed call does this once the real function has returned, and no earlier, since that
// may call back into the program.
inline void clear_messages() { shim_mpi_latest.count = 0; }

void add_message(const shim_message& message);

}  // namespace shim::mpi_companion
