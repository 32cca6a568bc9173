// The messages of the call that a thread has just made, for the "messages" fact.
#pragma once

#include "library.hpp"

namespace shim::mpi_companion {

// Every followed call does this once the real function has returned, and no earlier, since that
// may call back into the program.
inline void clear_messages() { shim_mpi_latest.count = 0; }

// How many messages shim_mpi_latest has room for.
extern SHIM_MPI_THREAD uint64_t message_room;
void grow_messages();

// Field by field: copying a struct that was just put together stalls the CPU.
[[gnu::always_inline]] inline void add_message(const shim_message& message) {
  if (SHIM_UNLIKELY(shim_mpi_latest.count == message_room)) {
    grow_messages();
  }
  auto& added = const_cast<shim_message&>(shim_mpi_latest.items[shim_mpi_latest.count++]);
  added.id = message.id;
  added.communicator = message.communicator;
  added.bytes = message.bytes;
  added.peer = message.peer;
  added.tag = message.tag;
  added.members = message.members;
  added.role = message.role;
  added.pattern = message.pattern;
}

// For the roles of <shim/messages.h>.
inline shim_message with_role(shim_message message, shim_message_side_role role) {
  message.role = static_cast<uint16_t>(role);
  message.pattern = SHIM_PATTERN_OTHER;
  message.bytes = 0;
  return message;
}

// The call has completed something whose other side is not known.
inline void add_unfollowed() { add_message({0, 0, 0, -1, -1, 0, SHIM_MESSAGE_UNFOLLOWED, 0}); }

}  // namespace shim::mpi_companion
