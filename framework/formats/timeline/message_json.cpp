#include "formats/timeline/message_json.hpp"

#include <array>
#include <shim/event.hpp>

namespace shim {

const char* name_of_role(const shim_message& message) {
  constexpr std::array kRoles{
      "unknown",         "sent",           "received",    "send done",        "collective",
      "collective done", "posted",         "withdrawn",   "probed",           "unfollowed",
      "member",          "awaits receive", "awaits send", "awaits collective"};
  return kRoles.at(message.role < kRoles.size() ? message.role : 0);
}

namespace {

// Calls `number(key, value)` and `text(key, value)`. Neither a key nor a text needs escaping.
void for_each_field(const shim_message& message, auto number, auto text) {
  text("role", name_of_role(message));
  if (message.peer >= 0) {
    number(is_collective(message) ? "root" : "peer", message.peer);
  }
  if (is_collective(message)) {
    number("members", int64_t{message.members});
  } else if (message.tag >= 0 || message.role < SHIM_MESSAGE_POSTED) {
    number("tag", message.tag);
  }
  if (message.role < SHIM_MESSAGE_POSTED) {
    number("bytes", message.bytes);
  }
  // As text, since many readers round numbers this long.
  if (message.communicator != 0) {
    text("communicator", format("{:016x}", message.communicator));
  }
  if (message.id != 0) {
    text("id", format("{:016x}", message.id));
  }
}

}  // namespace

Json messages_json(const shim_event& event) {
  Json list = Json::Array();
  for (const shim_message& message : messages_of(event)) {
    Json item = Json::Object();
    const auto add = [&item](const char* key, const auto& value) { item.member(key) = value; };
    for_each_field(message, add, add);
    list.append(std::move(item));
  }
  return list;
}

std::string messages_text(const shim_event& event) {
  std::string list = "[";
  for (const shim_message& message : messages_of(event)) {
    list += list.size() == 1 ? "{" : ",{";
    const auto begin = [&list](const char* key) -> std::string& {
      return list.append(list.back() == '{' ? "\"" : ",\"").append(key).append("\":");
    };
    for_each_field(
        message, [&](const char* key, auto value) { begin(key) += std::to_string(value); },
        [&](const char* key, std::string_view value) {
          begin(key).append("\"").append(value) += '"';
        });
    list += '}';
  }
  return list += ']';
}

}  // namespace shim
