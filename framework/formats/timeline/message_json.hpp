// A call's messages, as the text formats show them.
#pragma once

#include <shim/events.h>

#include "base/json.hpp"

namespace shim {

const char* name_of_role(const shim_message& message);

inline bool is_collective(const shim_message& message) {
  return message.role == SHIM_MESSAGE_COLLECTIVE || message.role == SHIM_MESSAGE_COLLECTIVE_DONE;
}

// A list of objects with "role", "peer", "tag", "communicator", "bytes" and "id".
Json messages_json(const shim_event& event);

}  // namespace shim
