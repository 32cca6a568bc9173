// A call's messages, as the text formats show them.
#pragma once

#include <shim/events.h>

#include "base/json.hpp"

namespace shim {

// A list of objects with "role", "peer", "tag", "communicator", "bytes" and "id".
Json messages_json(const shim_event& event);

}  // namespace shim
