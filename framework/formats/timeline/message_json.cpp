#include "formats/timeline/message_json.hpp"

#include <array>
#include <shim/event.hpp>

namespace shim {

const char* name_of_role(const shim_message& message) {
  constexpr std::array kRoles{"unknown",   "sent",       "received",
                              "send done", "collective", "collective done"};
  return kRoles.at(message.role < kRoles.size() ? message.role : 0);
}

Json messages_json(const shim_event& event) {
  Json list = Json::Array();
  for (const shim_message& message : messages_of(event)) {
    Json item = Json::Object{{"role", name_of_role(message)}};
    if (message.peer >= 0) {
      item.member(is_collective(message) ? "root" : "peer") = message.peer;
    }
    item.member(is_collective(message) ? "members" : "tag") =
        is_collective(message) ? int64_t{message.members} : message.tag;
    item.member("bytes") = message.bytes;
    // As text, since many readers round numbers this long.
    item.member("communicator") = format("{:016x}", message.communicator);
    item.member("id") = format("{:016x}", message.id);
    list.append(std::move(item));
  }
  return list;
}

}  // namespace shim
