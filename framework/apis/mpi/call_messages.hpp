// The messages of the call that a thread has just made, for the "messages" fact.
#pragma once

#include <shim/record.h>

namespace shim::mpi_companion {

// Every followed call does this once the real function has returned, and no earlier, since that
// may call back into the program.
void clear_messages();

void add_message(const shim_message& message);

}  // namespace shim::mpi_companion
