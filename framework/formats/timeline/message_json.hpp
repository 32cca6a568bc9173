// A call's messages, as the text formats show them.
#pragma once

#include <shim/events.h>
#include <shim/messages.h>

#include "base/json.hpp"

namespace shim {

const char* name_of_role(const shim_message& message);

inline bool is_collective(const shim_message& message) {
  return message.role == SHIM_MESSAGE_COLLECTIVE || message.role == SHIM_MESSAGE_COLLECTIVE_DONE ||
         message.role == SHIM_MESSAGE_MEMBER || message.role == SHIM_MESSAGE_AWAITS_COLLECTIVE;
}

// A list of objects with "role", "peer", "tag", "communicator", "bytes" and "id", where they apply.
Json messages_json(const shim_event& event);
// The same as text, and much faster than by way of that.
std::string messages_text(const shim_event& event);

}  // namespace shim
