#include "formats/message_json.hpp"

#include <array>
#include <span>

namespace shim {

Json messages_json(const shim_event& event) {
  constexpr std::array kRoles{"unknown",   "sent",       "received",
                              "send done", "collective", "collective done"};
  Json list = Json::Array();
  for (const shim_message& message : std::span(event.messages, event.message_count)) {
    Json item = Json::Object{{"role", kRoles.at(message.role < kRoles.size() ? message.role : 0)}};
    const bool is_collective =
        message.role == SHIM_MESSAGE_COLLECTIVE || message.role == SHIM_MESSAGE_COLLECTIVE_DONE;
    if (message.peer >= 0) {
      item.member(is_collective ? "root" : "peer") = message.peer;
    }
    item.member(is_collective ? "members" : "tag") =
        is_collective ? int64_t{message.members} : message.tag;
    item.member("bytes") = message.bytes;
    // As text, since many readers round numbers this long.
    item.member("communicator") = format("{:016x}", message.communicator);
    item.member("id") = format("{:016x}", message.id);
    list.append(std::move(item));
  }
  return list;
}

}  // namespace shim
